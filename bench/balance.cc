// How evenly the planner spreads data, how much it moves and how long it takes.
//
// "over" and "under" are the furthest that any peer ever was from its fair load. "moved" is the copies that
// peers had to receive, over the least that the joins or leaves could have moved. Times are CPU time.
#include <algorithm>
#include <ctime>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "ring/planner.h"
#include "tests/ring/measures.h"
#include "tests/ring/rings.h"

namespace gyre::test::balance {
namespace {

TEST_SUITE_BEGIN("balance");

constexpr uint32_t kReplicas = 3;
constexpr int kWalkSteps = 1000;

// Plans rings, and keeps the figures for one row of the table.
class Row {
 public:
  Ring plan(const Ring& from, const std::vector<Holder>& holders, uint32_t replicas = kReplicas) {
    const std::clock_t start = std::clock();
    Ring to = plan_ring(from, holders, replicas);
    millis_.add(1000 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);

    const Balance balance = balance_of(to);
    over_.add(balance.over);
    under_.add(balance.under);
    if (const double least = least_moved(from, to); least > 0) moved_.add(moved(from, to) / least);
    return to;
  }

  static void print_heading() {
    fmt::print(kLayout, "", "plans", "over", "under", "moved: mean", "worst", "ms: mean", "worst");
  }

  void print(std::string_view name) const {
    const auto percent = [](double part) { return fmt::format("{:.2f}%", 100 * part); };
    const auto ratio = [&](double value) { return moved_.count > 0 ? fmt::format("{:.3f}", value) : "-"; };
    const auto time = [](double millis) { return fmt::format("{:.2f}", millis); };
    fmt::print(kLayout, name, millis_.count, percent(over_.worst), percent(under_.worst), ratio(moved_.mean),
               ratio(moved_.worst), time(millis_.mean), time(millis_.worst));
  }

 private:
  static constexpr std::string_view kLayout = "{:<38}{:>6}{:>8}{:>8}{:>13}{:>7}{:>10}{:>8}\n";

  struct Series {
    int count = 0;
    double mean = 0;
    double worst = 0;

    void add(double value) {
      mean += (value - mean) / ++count;
      worst = std::max(worst, value);
    }
  };

  Series over_, under_, moved_, millis_;
};

void walk(std::string_view name, const Fleet& fleet, size_t fewest, size_t most, const Ring& empty = {}) {
  Random random(1);
  Churn churn(fleet, fewest, most);
  Ring ring = plan_ring(empty, fleet.grown_to(fewest, {}, random), kReplicas);
  Row joins;
  Row leaves;
  for (int step = 0; step < kWalkSteps; ++step) {
    const std::vector<Holder> holders = churn.next(ring.holders, random);
    ring = (holders.size() > ring.holders.size() ? joins : leaves).plan(ring, holders);
  }
  joins.print(fmt::format("{}-{} peers{}: join", fewest, most, name));
  leaves.print(fmt::format("{}-{} peers{}: leave", fewest, most, name));
}

void grow(size_t from, size_t to) {
  Random random(1);
  const Ring ring = plan_ring({}, Fleet().grown_to(from, {}, random), kReplicas);
  Row row;
  row.plan(ring, Fleet().grown_to(to, ring.holders, random));
  row.print(fmt::format("{} to {} peers at once", from, to));
}

void reconfigure(size_t peers) {
  Random random(1);
  const Ring ring = plan_ring({}, Fleet{.zones = 4}.grown_to(peers, {}, random), kReplicas);
  Row replica_counts;
  Row weights;
  Row zones;
  for (uint32_t replicas = 1; replicas <= kMaxReplicas; ++replicas)
    replica_counts.plan(ring, ring.holders, replicas);
  for (size_t seat = 0; seat < peers; ++seat) {
    std::vector<Holder> holders = ring.holders;
    holders[seat].zone = "new";
    zones.plan(ring, holders);
    for (const double weight : {kMinWeight, 2.0, kMaxWeight}) {
      holders[seat] = ring.holders[seat];
      holders[seat].weight = weight;
      weights.plan(ring, holders);
    }
  }
  replica_counts.print(fmt::format("{} peers, 4 zones: new replica count", peers));
  weights.print(fmt::format("{} peers, 4 zones: new weight", peers));
  zones.print(fmt::format("{} peers, 4 zones: new zone", peers));
}

TEST_CASE("planning") {
  const std::vector<double> mixed{0.5, 1, 2, 4};
  Row::print_heading();
  walk("", {}, 4, 50);
  walk(", weights", {.weights = mixed}, 4, 50);
  walk(", 2 zones", {.zones = 2}, 4, 50);
  walk(", 3 zones", {.zones = 3}, 4, 50);
  walk(", 5 zones, weights", {.zones = 5, .weights = mixed}, 4, 50);
  walk("", {}, 5, 8);
  walk(", 8 tokens each", {}, 5, 8, {.tokens_per_weight = 8});
  reconfigure(12);
  grow(1, 5);
  grow(1, 30);
  grow(5, 30);
  grow(1000, 1001);
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::balance
