#include "ring/ring.h"

#include <doctest/doctest.h>

#include "tests/ring/naive.h"
#include "tests/ring/peers.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

constexpr Token kEighth = Token{1} << 61;

Ring four_peers(uint32_t replicas) {
  return {.replicas = replicas,
          .holders = {{kA}, {kB}, {kC}, {kD}},
          .nodes = {{0, kA}, {kEighth, kB}, {2 * kEighth, kC}, {4 * kEighth, kD}}};
}

TEST_CASE("a ring holds its holders and nobody else") {
  CHECK(four_peers(3).holds(kD));
  CHECK_FALSE(four_peers(3).holds(PeerId{5}));
  CHECK_FALSE(Ring{}.holds(kA));
}

TEST_CASE("an arc is kept by its own peer and the next ones, around the wrap") {
  CHECK(replicas_of_arcs(four_peers(3)) ==
        std::vector<Peers>{{kA, kB, kC}, {kB, kC, kD}, {kC, kD, kA}, {kD, kA, kB}});
}

TEST_CASE("a peer is passed over for one in a zone that has no copy yet") {
  Ring ring = four_peers(3);
  ring.holders.back().zone = "far";
  CHECK(replicas_of_arcs(ring).front() == Peers{kA, kB, kD});
}

TEST_CASE("the replicas of every arc are those that a plain walk finds") {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const Ring ring = arbitrary_ring(random);
    const auto walk = [&](const VirtualNode& node) { return naive_replicas(ring, node.token); };
    REQUIRE(std::ranges::equal(replicas_of_arcs(ring), ring.nodes, {}, {}, walk));
  }
}

TEST_CASE("a share counts every copy that a peer keeps") {
  CHECK(shares(four_peers(2)) ==
        std::map<PeerId, double>{{kA, 6.0 / 16}, {kB, 5.0 / 16}, {kC, 2.0 / 16}, {kD, 3.0 / 16}});
}

TEST_CASE("a single token owns the whole ring") {
  CHECK(shares({.holders = {{kA}}, .nodes = {{7, kA}}}) == std::map<PeerId, double>{{kA, 1}});
}

}  // namespace
}  // namespace gyre
