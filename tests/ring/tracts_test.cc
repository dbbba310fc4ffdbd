#include "ring/tracts.h"

#include <map>
#include <set>

#include <doctest/doctest.h>

#include "ring/planner.h"
#include "tests/ring/peers.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

using namespace std::string_literals;

constexpr TableId kRangeTable{static_cast<uint32_t>(TableId::ordered) + 2};

KeyRange between(const std::string& from, const std::string& to) {
  return keys_between(kRangeTable, from, to);
}

ClusterState with_range_table(const std::vector<Holder>& holders, uint32_t replicas, int ranges) {
  ClusterState state = state_of(plan_ring({.tokens_per_weight = 2}, holders, replicas));
  Table& table = state.tables.emplace_back(Table{kRangeTable, "ranges"});
  for (int number = 1; number < ranges; ++number) table.split_at.push_back(fmt::format("{:03}", number));
  add_tracts(state, table);
  return state;
}

// A tract's size follows from where it begins.
Sizes sizes_of(const Layout& layout) {
  Sizes sizes{.complete = true};
  for (const Tract& tract : layout.tracts)
    sizes.extents.push_back({tract.range, 2'000'000 + token_of(tract.range.begin) % 2'000'000});
  return sizes;
}

Layout tidied(const ClusterState& state, const Ring& ring) {
  return plan_layout(state, ring, sizes_of(state.layout), Tidying::all, {});
}

size_t zones_of(const Ring& ring, const auto& peers) {
  std::set<std::string> zones;
  for (const Holder& holder : ring.holders) {
    if (contains(peers, holder.id)) zones.insert(holder.zone);
  }
  return zones.size();
}

void check_replicas(const ClusterState& state) {
  const Ring& ring = state.layout.ring;
  const size_t copies = std::min<size_t>(ring.replicas, ring.holders.size());
  for (const Tract& tract : state.layout.tracts) {
    const Pin* pin = covering(state.directory.pins, tract.range.begin);
    const Spread* spread = covering(state.directory.spreads, tract.range.begin);
    REQUIRE(tract.buckets.size() == (spread != nullptr ? spread->buckets : 1));
    for (const Peers& replicas : tract.buckets) {
      REQUIRE(replicas.size() == copies);
      REQUIRE(std::set(replicas.begin(), replicas.end()).size() == copies);
      REQUIRE(std::ranges::all_of(replicas, [&](PeerId peer) { return ring.holds(peer); }));
      if (pin == nullptr) {
        REQUIRE(zones_of(ring, replicas) == std::min(copies, zones_of(ring, state.voters())));
        continue;
      }
      const auto left = static_cast<size_t>(
          std::ranges::count_if(pin->peers, [&](PeerId peer) { return ring.holds(peer); }));
      REQUIRE(std::ranges::count_if(replicas, [&](PeerId peer) { return contains(pin->peers, peer); }) ==
              std::min(left, copies));
    }
  }
}

TEST_CASE("stored keys of a range table sort as their keys do, whatever bytes they have") {
  const std::vector keys{"\0"s,  "\0\0"s, "\0\1"s, "\0\xff"s, "\1"s,      "a"s,
                         "a\0"s, "a\0b"s, "a\1"s,  "ab"s,     "\xff\xff"s};
  std::string reached = whole_table(kRangeTable).begin;
  for (const std::string& key : keys) {
    const std::string stored = stored_key(kRangeTable, key, "\x0a\0\1"s);
    CHECK(reached <= position_before(kRangeTable, key));
    CHECK(position_before(kRangeTable, key) < stored);
    CHECK(user_key(stored) == key);
    CHECK(user_key(position_before(kRangeTable, key)) == key);
    CHECK(sort_part(stored) == "\x0a\0\1"s);
    CHECK(partition_of(stored) == stored_key(kRangeTable, key));
    CHECK(salt_of(proposal_key(stored)) == salt_of(stored));
    reached = prefix_end(partition_of(stored));
  }
  CHECK(reached < whole_table(kRangeTable).end);
}

TEST_CASE("a newer spread takes over what it overlaps, and leaves the rest") {
  Directory directory;
  directory.spread(between("a", "z"), 4);
  directory.spread(between("f", "m"), 8);
  directory.spread(between("k", "p"), 1);
  CHECK(directory.spreads ==
        std::vector<Spread>{{between("a", "f"), 4}, {between("f", "k"), 8}, {between("p", "z"), 4}});
  directory.pin(between("a", "b"), {kC, kA, kC});
  CHECK(directory.pins.at(0).peers == Peers{kA, kC});
}

TEST_CASE("each record of a spread key is in one span, which has its bucket in both layouts of a move") {
  ClusterState state = with_range_table({{kA}, {kB}, {kC}, {kD}}, 2, 1);
  state.directory.spread(between("a", "b"), 3);
  state.layout = tidied(state, state.layout.ring);
  state.directory.spread(between("a", "b"), 5);
  state.move = Move{.target = tidied(state, state.layout.ring)};
  const Placement placement(state);
  CHECK(placement.share_where([](const Replicas&) { return true; }) == doctest::Approx(1));
  for (int number = 0; number < 500; ++number) {
    const std::string key = stored_key(kRangeTable, "a" + std::to_string(number));
    const auto has_key = [&](const Span& span) { return span.range.contains(key) && span.salts.cover(key); };
    const Span span = placement.span_at(key);
    REQUIRE(has_key(span));
    REQUIRE(std::ranges::count_if(placement.spans_in(whole_table(kRangeTable)), has_key) == 1);
    REQUIRE(span.current.peers == covering(state.layout.tracts, key)->buckets[bucket_of(salt_of(key), 3)]);
    REQUIRE(std::ranges::is_permutation(
        (span.moving() ? span.next : span.current).peers,
        covering(state.move->target.tracts, key)->buckets[bucket_of(salt_of(key), 5)]));
  }
}

TEST_CASE(
    "through any churn, pins and spreads, every bucket has its replicas, and planning comes to an end") {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Fleet fleet{1 + random.below(4), {1, 1, 2}};
    const auto replicas = static_cast<uint32_t>(1 + random.below(4));
    ClusterState state = with_range_table(fleet.grown_to(4, {}, random), replicas, 20);
    Churn churn(fleet, 2, 9);
    for (int step = 0; step < 12; ++step) {
      const std::vector<Holder> holders = churn.next(state.layout.ring.holders, random);
      const std::string key = fmt::format("{:03}", random.below(20));
      Peers chosen(random.below(5));
      for (PeerId& peer : chosen) peer = random.pick(holders).id;
      state.directory.pin(records_of(random.chance(0.5) ? kRangeTable : TableId::standard, key), chosen);
      state.directory.spread(between(key, key + "z"), static_cast<uint32_t>(1 + random.below(9)));
      const Ring ring = plan_ring(state.layout.ring, holders, replicas);
      state.members = state_of(ring).members;
      int plans = 0;
      for (Layout next; (next = tidied(state, ring)) != state.layout; ++plans) {
        REQUIRE(plans < 3);
        state.layout = std::move(next);
      }
      check_replicas(state);
    }
  }
}

TEST_CASE("a joiner gets its share of the bytes, and little else moves") {
  Random random(1);
  std::vector<Holder> holders = Fleet().grown_to(4, {}, random);
  ClusterState state = with_range_table(holders, 3, 150);
  state.layout = tidied(state, state.layout.ring);
  while (holders.size() < 12) {
    holders = Fleet().grown_to(holders.size() + 1, holders, random);
    const Ring ring = plan_ring(state.layout.ring, holders, 3);
    state.members = state_of(ring).members;
    const Layout next = tidied(state, ring);
    const Forecast foreseen = forecast(state, next, sizes_of(state.layout));
    for (const auto& [peer, change] : foreseen.peers)
      CHECK(change.after.share * static_cast<double>(holders.size()) == doctest::Approx(1).epsilon(0.04));
    CHECK(foreseen.bytes_to_move <= foreseen.peers.at(holders.back().id).after.bytes * 11 / 10);
    state.layout = next;
  }
}

TEST_CASE(
    "however many buckets a key has, they share out the salts, and no peer has much more than another") {
  Random random(1);
  ClusterState state = with_range_table(Fleet().grown_to(6, {}, random), 3, 1);
  for (uint32_t buckets = 4; buckets <= kSalts; ++buckets) {
    CAPTURE(buckets);
    state.directory.spread(between("a", "b"), buckets);
    state.layout = tidied(state, state.layout.ring);
    std::map<PeerId, int> held;
    for (uint32_t salt = 0; salt < kSalts; ++salt) {
      const size_t bucket = bucket_of(salt, buckets);
      REQUIRE(salts_of(bucket, buckets).has(salt));
      REQUIRE_FALSE(salts_of((bucket + 1) % buckets, buckets).has(salt));
      for (const PeerId peer : state.layout.tracts.at(1).buckets[bucket]) ++held[peer];
    }
    for (const auto& [peer, salts] : held) CHECK(salts <= 1.25 * kSalts / 2);
  }
}

TEST_CASE("a dead peer keeps its copies, and gets no more") {
  ClusterState state = with_range_table({{kA}, {kB}, {kC}, {kD}}, 2, 12);
  const Layout next = plan_layout(state, plan_ring(state.layout.ring, {{kA}, {kB}, {kC}}, 2), {},
                                  Tidying::none, std::vector{kC});
  for (size_t number = 0; number < next.tracts.size(); ++number)
    CHECK(contains(next.tracts[number].buckets[0], kC) ==
          contains(state.layout.tracts[number].buckets[0], kC));
}

}  // namespace
}  // namespace gyre
