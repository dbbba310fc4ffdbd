#include "ring/placement.h"

#include <functional>
#include <limits>
#include <utility>

#include <doctest/doctest.h>

#include "tests/ring/naive.h"
#include "tests/ring/peers.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

constexpr Token kQuarter = Token{1} << 62;

std::string at(Token token) { return position(TableId::standard, token); }

// The peers take a quarter of the ring each, in order, from token 1 on.
Ring ring_of(const Peers& peers, uint32_t replicas) {
  Ring ring{.replicas = replicas};
  for (const PeerId peer : peers) {
    ring.holders.push_back({peer});
    ring.nodes.push_back({ring.holders.size() * kQuarter, peer});
  }
  std::ranges::sort(ring.nodes, {}, &VirtualNode::token);
  return ring;
}

bool is_quorum(const Replicas& span, const Peers& peers) {
  return span.has_quorum([&](PeerId peer) { return contains(peers, peer); });
}

// Both ends of the ring, and each token of either ring with its neighbours.
std::vector<Token> edge_tokens(const Ring& ring, const Ring& target) {
  std::vector<Token> tokens{0, std::numeric_limits<Token>::max()};
  for (const Ring* each : {&ring, &target}) {
    for (const VirtualNode& node : each->nodes)
      tokens.insert(tokens.end(), {node.token - 1, node.token, node.token + 1});
  }
  return tokens;
}

TEST_CASE("spans cover the table in order, with no gap and none empty") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const Ring ring = arbitrary_ring(random);
    const Placement placement(state_of(ring, arbitrary_ring(random)));
    std::string reached = at(0);
    for (const Span& span : placement.spans_in(whole_table(TableId::standard))) {
      REQUIRE(span.range.begin == reached);
      REQUIRE_FALSE(span.range.empty());
      reached = span.range.end;
    }
    REQUIRE(reached == whole_table(TableId::standard).end);
  }
}

TEST_CASE("every key is placed where a plain walk of both rings puts it") {
  Random random(2);
  for (int round = 0; round < 300; ++round) {
    const Ring ring = arbitrary_ring(random);
    const auto target = random.chance(0.7) ? std::optional(arbitrary_ring(random)) : std::nullopt;
    const Placement placement(state_of(ring, target));
    for (const Token token : edge_tokens(ring, target.value_or(ring))) {
      const Peers current = naive_replicas(ring, token);
      const Peers next = naive_replicas(target.value_or(ring), token);
      const Replicas& span = placement.replicas_at(at(token));
      REQUIRE(span.current.peers == current);
      REQUIRE(span.next.peers == (std::ranges::is_permutation(current, next) ? Peers{} : next));
      REQUIRE(&placement.replicas_at(at(token) + "\xff\xff") == &span);
    }
  }
}

TEST_CASE("each way of finding a span agrees with the list of them, in all tables and around pinned keys") {
  Random random(3);
  for (int round = 0; round < 60; ++round) {
    ClusterState state = state_of(arbitrary_ring(random), arbitrary_ring(random));
    state.tables.push_back({TableId{2}, "second"});
    for (Layout* layout : {&state.layout, &state.move->target}) {
      const KeyRange pinned = records_of(random.pick(state.tables).id, std::to_string(random.below(2)));
      layout->tracts.push_back({pinned, {{random.pick(layout->ring.holders).id}}});
    }
    const Placement placement(state);
    std::vector<Span> all;
    for (const Table& table : state.tables) {
      const std::vector<Span> spans = placement.spans_in(whole_table(table.id));
      const auto as_replicas = [](const Replicas& each) { return each; };
      REQUIRE(std::ranges::equal(spans, placement.replicas_in(whole_table(table.id)), {}, as_replicas,
                                 as_replicas));
      all.insert(all.end(), spans.begin(), spans.end());
    }
    std::string reached = at(0);
    for (const Span& span : all) {
      REQUIRE(std::exchange(reached, span.range.end) == span.range.begin);
      REQUIRE(placement.span_at(span.range.begin) == span);
      REQUIRE(placement.spans_in(span.range) == std::vector{span});
    }
    for (const Tract& tract : state.layout.tracts)
      REQUIRE(placement.replicas_at(tract.range.begin).current.peers == tract.buckets.front());
    const auto held = [](const Replicas& span) { return span.held_by(PeerId{1}); };
    std::erase_if(all, std::not_fn(held));
    REQUIRE(placement.spans_where(held) == all);
    REQUIRE((placement.share_where(held) == 0) == all.empty());
  }
}

TEST_CASE("a position that stops short within a token lies before that token") {
  Ring ring = ring_of({kA, kB}, 1);
  ring.nodes[0].token = kQuarter - 1;
  const Placement placement(state_of(ring));
  CHECK(placement.replicas_at(at(kQuarter)).held_by(kB));
  CHECK(placement.replicas_at(at(kQuarter).substr(0, 5)).held_by(kA));
}

TEST_CASE("hashed tables, and epochs with one ring, share their replicas in memory") {
  ClusterState state = state_of(ring_of({kA, kB, kC}, 2));
  const Placement before(state);
  state.tables.push_back({TableId{2}, "second"});
  CHECK(&Placement(state).replicas_at(position(TableId{2}, 1)) == &before.replicas_at(at(1)));
  CHECK(Placement(state) != before);
}

TEST_CASE("a moving span needs a quorum of its old replicas and of its new ones") {
  const Placement placement(state_of(ring_of({kA, kB, kC}, 3), ring_of({kA, kB, kD}, 3)));
  const Replicas& span = placement.replicas_at(at(1));
  CHECK(span.moving());
  CHECK(span.held_by(kC));
  CHECK(span.held_by(kD));
  CHECK(std::ranges::equal(span.all_peers(), std::vector{kA, kB, kC, kD}));
  CHECK(is_quorum(span, {kA, kB}));
  CHECK(is_quorum(span, {kA, kC, kD}));
  CHECK_FALSE(is_quorum(span, {kA, kC}));
  CHECK_FALSE(is_quorum(span, {kA, kD}));
}

TEST_CASE("a span whose replicas only change their order does not move") {
  const Ring ring = ring_of({kA, kB, kC}, 3);
  Ring target = ring;
  std::swap(target.nodes[0].peer, target.nodes[1].peer);
  CHECK(Placement(state_of(ring, target)).scopes_where(std::mem_fn(&Span::moving)).empty());
}

TEST_CASE("lost peers are left out, and a quorum shrinks only when the others cannot make one") {
  ClusterState state = state_of(ring_of({kA, kB, kC}, 3));
  const auto lose = [&](PeerId peer) {
    state.find(peer)->role = Role::lost;
    return Placement(state).span_at(at(1));
  };
  CHECK(lose(kA).current == ReplicaSet{{kB, kC}, 2});
  CHECK(lose(kB).current == ReplicaSet{{kC}, 1});
  CHECK_FALSE(is_quorum(lose(kC), {kA, kB, kC}));
}

TEST_CASE(
    "a span that lost every replica serves nothing while it moves, since the move could be taken back") {
  ClusterState state = state_of(ring_of({kA}, 1), ring_of({kB}, 1));
  state.find(kA)->role = Role::lost;
  CHECK_FALSE(is_quorum(Placement(state).span_at(at(1)), {kA, kB}));
  state.settle_move();
  CHECK(is_quorum(Placement(state).span_at(at(1)), {kB}));
}

TEST_CASE("a peer's ranges join neighbouring spans, but not across the wrap") {
  const Placement placement(state_of(ring_of({kA, kB, kC, kD}, 3)));
  const auto held = [](const Replicas& span) { return span.held_by(kB); };
  CHECK(placement.scopes_where(held) ==
        std::vector<Scope>{{{at(0), at(2 * kQuarter + 1)}},
                           {{at(3 * kQuarter + 1), whole_table(TableId::standard).end}}});
  CHECK(placement.share_where(held) == doctest::Approx(0.75));
}

}  // namespace
}  // namespace gyre
