#include "ring/planner.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <doctest/doctest.h>

#include "tests/ring/measures.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

Ring founded(size_t peers, const Fleet& fleet, Random& random) {
  return plan_ring({}, fleet.grown_to(peers, {}, random), 3);
}

void check_well_formed(const Ring& ring) {
  CHECK(std::ranges::is_sorted(ring.holders, {}, &Holder::id));
  CHECK(std::ranges::adjacent_find(ring.nodes, std::greater_equal(), &VirtualNode::token) ==
        ring.nodes.end());
  CHECK(std::ranges::all_of(ring.nodes, [&](const VirtualNode& node) { return ring.holds(node.peer); }));
  for (const Holder& holder : ring.holders) {
    CHECK(std::ranges::count(ring.nodes, holder.id, &VirtualNode::peer) ==
          std::max(1L, std::lround(holder.weight * ring.tokens_per_weight)));
  }
}

void check_balanced(const Ring& ring) {
  check_well_formed(ring);
  const Balance balance = balance_of(ring);
  CHECK(balance.over <= 0.02);
  CHECK(balance.under <= 0.03);
}

TEST_CASE("joins and leaves keep equal peers balanced, and move little more than they must") {
  Random random(1);
  Churn churn({}, 4, 50);
  Ring ring = founded(4, {}, random);
  for (int step = 0; step < 600; ++step) {
    CAPTURE(step);
    const Ring next = plan_ring(ring, churn.next(ring.holders, random), 3);
    check_balanced(next);
    const bool join = next.holders.size() > ring.holders.size();
    CHECK(moved(ring, next) <= (join ? 1.05 : 1.25) * least_moved(ring, next));
    ring = next;
  }
}

TEST_CASE("joins and leaves keep peers of mixed weights and zones near their fair loads") {
  for (const size_t zones : {1, 2, 3, 5}) {
    CAPTURE(zones);
    Random random(zones);
    const Fleet fleet{zones, {0.5, 1, 2}};
    Churn churn(fleet, 4, 12);
    Ring ring = founded(4, fleet, random);
    for (int step = 0; step < 40; ++step) {
      ring = plan_ring(ring, churn.next(ring.holders, random), 3);
      check_balanced(ring);
    }
  }
}

TEST_CASE("many peers join a founder in one step or two, and no copy moves in vain") {
  for (const auto& sizes : {std::vector<size_t>{5}, {30}, {2, 5}, {3, 30}, {5, 30}}) {
    Random random(1);
    Ring ring = founded(1, {}, random);
    for (const size_t size : sizes) {
      const Ring next = plan_ring(ring, Fleet().grown_to(size, ring.holders, random), 3);
      check_balanced(next);
      CHECK(moved(ring, next) <= 1.05 * least_moved(ring, next));
      ring = next;
    }
  }
}

TEST_CASE("some peers join while others leave") {
  for (const size_t stayers : {0, 1, 6}) {
    for (const size_t size : {7, 20}) {
      Random random(1);
      const Fleet fleet{.zones = 3};
      const Ring ring = founded(12, fleet, random);
      std::vector<Holder> holders = ring.holders;
      holders.resize(stayers);
      check_balanced(plan_ring(ring, fleet.grown_to(size, holders, random), 3));
    }
  }
}

TEST_CASE("replacing a peer moves that peer's data alone") {
  Random random(1);
  const Ring ring = founded(10, {.zones = 3}, random);
  std::vector<Holder> holders = ring.holders;
  holders.front().id = PeerId{random.next()};
  CHECK(moved(ring, plan_ring(ring, holders, 3)) == doctest::Approx(loads_of(ring).begin()->second));
}

TEST_CASE("a ring is balanced again after a change") {
  Random random(1);
  const Ring ring = founded(12, {.zones = 4}, random);
  std::vector<Holder> holders = ring.holders;

  SUBCASE("of the replica count") {
    for (uint32_t replicas = 1; replicas <= kMaxReplicas; ++replicas) {
      const Ring next = plan_ring(ring, holders, replicas);
      CHECK(next.replicas == replicas);
      check_balanced(next);
    }
  }
  SUBCASE("of a weight, and after changing it back") {
    for (const double weight : {kMinWeight, 0.5, 2.0, kMaxWeight}) {
      holders.front().weight = weight;
      const Ring next = plan_ring(ring, holders, 3);
      CHECK(next.holders == holders);
      check_balanced(next);
      check_balanced(plan_ring(next, ring.holders, 3));
    }
  }
  SUBCASE("of a zone") {
    holders.front().zone = "new";
    const Ring next = plan_ring(ring, holders, 3);
    CHECK(next.holders == holders);
    check_balanced(next);
  }
}

TEST_CASE("a ring stays as it is if nothing changed, however uneven") {
  Random random(1);
  for (int round = 0; round < 20; ++round) {
    const Ring ring = arbitrary_ring(random);
    std::vector<Holder> holders = ring.holders;
    random.shuffle(holders);
    CHECK(plan_ring(ring, holders, ring.replicas) == ring);
  }
}

TEST_CASE("a plan does not depend on the order of the holders") {
  Random random(1);
  const Ring ring = founded(5, {}, random);
  std::vector<Holder> holders = Fleet().grown_to(9, ring.holders, random);
  const Ring planned = plan_ring(ring, holders, 3);
  std::ranges::reverse(holders);
  CHECK(plan_ring(ring, holders, 3) == planned);
}

TEST_CASE("any change to any ring gives each holder its own tokens, and at least one") {
  Random random(1);
  const Fleet fleet{3, {kMinWeight, 1, 5}};
  for (int round = 0; round < 500; ++round) {
    const Ring ring = arbitrary_ring(random);
    std::vector<Holder> holders = ring.holders;
    std::erase_if(holders, [&](const Holder&) { return random.chance(0.3); });
    holders = fleet.grown_to(holders.size() + 1 + random.below(3), holders, random);
    const Ring next = plan_ring(ring, holders, static_cast<uint32_t>(1 + random.below(kMaxReplicas)));
    CHECK(next.tokens_per_weight == ring.tokens_per_weight);
    CHECK(std::ranges::is_permutation(next.holders, holders));
    check_well_formed(next);
  }
}

}  // namespace
}  // namespace gyre
