#include "ring/fair_load.h"

#include <doctest/doctest.h>

namespace gyre {
namespace {

struct Case {
  double weight;
  std::string zone;
  double load;
};

void check_fair_loads(uint32_t replicas, const std::vector<Case>& cases) {
  std::vector<Holder> holders;
  holders.reserve(cases.size());
  for (const Case& each : cases) holders.push_back({.weight = each.weight, .zone = each.zone});
  const std::vector<double> loads = fair_loads(holders, replicas);
  for (size_t seat = 0; seat < cases.size(); ++seat) CHECK(loads[seat] == doctest::Approx(cases[seat].load));
}

TEST_CASE("fair loads follow weights") {
  check_fair_loads(2, {{1, "", 0.25}, {2, "", 0.5}, {2, "", 0.5}, {3, "", 0.75}});
}

TEST_CASE("no weight earns more than one copy of every key") {
  check_fair_loads(2, {{kMaxWeight, "", 1}, {1, "", 0.25}, {3, "", 0.75}});
}

TEST_CASE("holders keep everything while they are no more than the replicas") {
  check_fair_loads(3, {{kMinWeight, "", 1}, {kMaxWeight, "", 1}});
}

TEST_CASE("with zones enough, a zone keeps at most one copy") {
  check_fair_loads(2, {{2, "a", 0.25}, {6, "a", 0.75}, {1, "b", 0.5}, {1, "c", 0.5}});
}

TEST_CASE("with too few zones, a zone keeps at least one copy") {
  check_fair_loads(3, {{1, "a", 1}, {1, "b", 0.5}, {1, "b", 0.5}, {1, "b", 0.5}, {1, "b", 0.5}});
}

TEST_CASE("a holder without weight counts for nothing, and neither does its zone") {
  check_fair_loads(2, {{0, "a", 0}, {1, "b", 1}, {1, "b", 1}});
}

}  // namespace
}  // namespace gyre
