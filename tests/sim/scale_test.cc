#include <ranges>

#include "tests/sim/script.h"
#include "tests/sim/tap.h"

namespace gyre::sim {
namespace {

struct Costs {
  RequestCost near;
  RequestCost far;
  uint64_t idle_bytes = 0;    // Of one peer.
  uint64_t change_bytes = 0;  // The same.
};

Costs costs_at(size_t peers) {
  Cluster cluster(1);
  cluster.form_at_once(peers);
  Costs costs{cost_of_requests(cluster, true), cost_of_requests(cluster, false)};
  {
    const Tap tap(cluster);
    cluster.scheduler.run_for(2s);
    costs.idle_bytes = tap.bytes / peers;
  }
  const Tap tap(cluster);
  REQUIRE(cluster.call(cluster[0], {.action = CreateTable{}, .table = "new"}).outcome == Outcome::done);
  REQUIRE(cluster.settle());
  costs.change_bytes = tap.bytes / peers;
  return costs;
}

TEST_CASE("what a request, an idle peer and a change cost each peer does not follow the cluster's size") {
  const Costs few = costs_at(5);
  const Costs many = costs_at(40);
  CHECK(few.near.get > 0);
  CHECK(few.far.put > few.near.put);
  CHECK(many.near == few.near);
  CHECK(many.far == few.far);
  CHECK(many.idle_bytes < few.idle_bytes * 3 / 2);
  CHECK(many.change_bytes < few.change_bytes * 2);
}

TEST_CASE("a peer that missed a few epochs is sent their changes, and one that missed many the whole state") {
  for (const int missed : {3, 12}) {
    Cluster cluster(1);
    cluster.form(3);
    cluster[2].kill();
    for (int change = 1; change <= missed; ++change)
      REQUIRE(cluster.call(cluster[0], {Configure{.evict_after = change * 1min}}).outcome == Outcome::done);
    bool whole = false;
    cluster.network.drops = [&](const Packet& packet) {
      whole = whole || carries<News>(packet);
      return false;
    };
    cluster[2].start();
    CHECK(cluster.settle());
    CHECK(whole == (missed == 12));
  }
}

TEST_CASE("a purge ends in a cluster that has more members than its steward asks at once") {
  Cluster cluster(1);
  cluster.blueprint.tokens_per_weight = 1;
  cluster.blueprint.purge_rest = 100ms;
  cluster.form_at_once(40);
  REQUIRE(cluster.call(cluster[0], {Delete{"k"}}).outcome == Outcome::done);
  REQUIRE(cluster.leftovers());
  // Or the steward would hear of the tombstone only when it next met one of its replicas.
  status(cluster, *std::ranges::min_element(cluster.machines, {}, &Machine::id));
  CHECK(cluster.poll([&] { return !cluster.leftovers(); }, 3s));
}

TEST_CASE("a peer that restarts soon has heard from all, however many they are") {
  Cluster cluster(1);
  cluster.form_at_once(70);
  cluster[0].kill();
  cluster[0].start();
  cluster.scheduler.run_for(600ms);
  for (const Machine& other : cluster.machines | std::views::drop(1))
    CHECK(cluster[0].context().gossip.health(other.id())->answered != 0);
  CHECK(cluster[0].context().view.vouched_for());
}

TEST_CASE("a witness that has restarted still knows how far each of many peers had come") {
  Cluster cluster(1);
  cluster.form_at_once(70);
  cluster[1].kill();
  const Platter older = cluster[1].platter;
  cluster[1].start();
  cluster.scheduler.run_for(1s);
  REQUIRE(cluster.call(cluster[1], {Configure{.evict_after = 2h}}).outcome == Outcome::done);
  REQUIRE(cluster.settle());
  status(cluster, cluster[0]);
  cluster.scheduler.run_for(300ms);
  for (Machine& machine : cluster.machines) machine.kill(true);
  cluster[1].platter = older;
  cluster[0].start();
  cluster[1].start();
  CHECK(cluster.poll([&] { return cluster[1].logged("rolled back"); }, 2s));
}

TEST_CASE("a state is rebuilt from its changes, which are few for a join") {
  Cluster cluster(1);
  cluster.blueprint.tokens_per_weight = 64;
  cluster.form_at_once(12);
  REQUIRE(cluster
              .call(cluster[0],
                    {.action = CreateTable{.partitioning = Partitioning::range, .split_at = {"a", "b"}},
                     .table = "ranges"})
              .outcome == Outcome::done);
  const SharedState before = cluster.state();
  cluster.add({cluster[0].address()});
  REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 5s));
  const SharedState moving = cluster.state();

  const std::string changes = encode_changes(*before, *moving);
  CHECK(*decode_changes(*before, changes) == *moving);
  CHECK(changes.size() < encode_changes({}, *moving).size() / 2);
  CHECK(*decode_changes(*before, encode_changes({}, *moving)) == *moving);
  CHECK_FALSE(decode_changes({.cluster = before->cluster}, changes));
  CHECK_FALSE(decode_changes(*moving, encode_changes(*moving, *before)));
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = changes;
    random.pick(damaged) = static_cast<char>(random.next());
    refused += decode_changes(*before, damaged) ? 0 : 1;
  }
  CHECK(refused > 20);
}

}  // namespace
}  // namespace gyre::sim
