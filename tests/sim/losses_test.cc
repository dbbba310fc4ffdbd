// Losing too much is never a dead end.
#include "base/text.h"
#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

// Kills the first two of `peers`, which both hold `key`. The last holds it too.
struct Loss {
  Loss(Cluster& cluster, size_t peers) {
    cluster.blueprint.tokens_per_weight = 32;
    cluster.blueprint.settings.evict_after = 2s;
    cluster.form(peers);
    dead = {cluster[0].id(), cluster[1].id()};
    key = key_on(cluster, {dead[0], dead[1], cluster[peers - 1].id()});
    REQUIRE(put(cluster, cluster[0], key, "before", Consistency::all) == Outcome::done);
    cluster[0].kill();
    cluster[1].kill();
    cluster.scheduler.run_for(20s);
  }

  std::vector<PeerId> dead;
  std::string key;
};

void for_both_sizes(const std::function<void(Cluster&, const Loss&)>& body) {
  for (const size_t peers : {3, 5}) {
    CAPTURE(peers);
    for_some_seeds([&](Cluster& cluster) { body(cluster, Loss(cluster, peers)); });
  }
}

TEST_CASE("errors and status say how much has no quorum, and name the ways out") {
  for_both_sizes([](Cluster& cluster, const Loss& loss) {
    const Status seen = status(cluster, cluster[2]);
    CHECK(seen.state->members.size() == cluster.machines.size());
    CHECK((cluster.machines.size() == 3
               ? seen.share_without_quorum == 1
               : seen.share_without_quorum > 0.1 && seen.share_without_quorum < 0.6));
    const Reply write = cluster.call(cluster[2], {Put{loss.key, "refused"}});
    CHECK(write.outcome == Outcome::unavailable);
    for (const std::string& text :
         {write.error, get(cluster, cluster[2], loss.key), notes(cluster, cluster[2])}) {
      CAPTURE(text);
      CHECK(has(text, format_share(seen.share_without_quorum) + " of the ring has no quorum"));
      CHECK(has(text, "restart them"));
      CHECK(has(text, "--consistency one"));
      CHECK(has(text, "gyre remove --force sim:1 sim:2"));
    }
    CHECK(cluster.call(cluster[2], {Scan{}}).outcome == Outcome::unavailable);
  });
}

TEST_CASE("consistency one works with one replica left, and its write spreads when the others restart") {
  for_both_sizes([](Cluster& cluster, const Loss& loss) {
    CHECK(get(cluster, cluster[2], loss.key, Consistency::one) == "before");
    CHECK(put(cluster, cluster[2], loss.key, "during", Consistency::one) == Outcome::done);
    cluster.heal();
    cluster.scheduler.run_for(2s);
    CHECK(own_copy(cluster, cluster[0], loss.key) == "during");
    CHECK(get(cluster, cluster[1], loss.key) == "during");
  });
}

TEST_CASE("a forced removal goes on with what the survivors hold, and the lost return as new members") {
  for_both_sizes([](Cluster& cluster, const Loss& loss) {
    const ClusterId before = cluster.state()->cluster;
    REQUIRE(cluster.call(cluster[2], {Remove{loss.dead, true}}).outcome == Outcome::done);
    REQUIRE(cluster.settle());
    CHECK(cluster.state()->members.size() == cluster.machines.size() - 2);
    CHECK((cluster.state()->cluster != before) == (cluster.machines.size() == 3));
    CHECK(get(cluster, cluster[2], loss.key) == "before");
    CHECK(put(cluster, cluster[2], loss.key, "after") == Outcome::done);

    cluster.heal();
    REQUIRE(
        cluster.poll([&] { return cluster[0].logged("cast out") && cluster[1].logged("cast out"); }, 10s));
    REQUIRE(cluster.settle());
    CHECK(get(cluster, cluster[0], loss.key) == "after");
  });
}

TEST_CASE("without a majority, a change is refused unless it gives up all of the dead") {
  for_some_seeds([](Cluster& cluster) {
    const Loss loss(cluster, 3);
    for (const Remove& remove : {Remove{loss.dead}, Remove{{loss.dead[0]}, true}}) {
      const Reply reply = cluster.call(cluster[2], {remove});
      CHECK(reply.outcome == Outcome::unavailable);
      CHECK(has(reply.error, "gyre remove --force sim:1 sim:2"));
    }
  });
}

TEST_CASE("survivors who are each told to force a removal at once found one cluster") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const Remove remove{{cluster[0].id(), cluster[1].id(), cluster[2].id()}, true};
    for (size_t index = 0; index < 3; ++index) cluster[index].kill();
    cluster[3].submit({remove}, [](Reply&&) {});
    CHECK(cluster.call(cluster[4], {remove}).outcome == Outcome::done);
    REQUIRE(cluster.settle());
    CHECK(cluster.state()->ancestors.size() == 1);
    for (int number = 0; number < 50; ++number)
      CHECK(put(cluster, cluster[3], std::to_string(number), "v") == Outcome::done);
  });
}

TEST_CASE("a leaver that is the only survivor stays, once the others are given up") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    const Remove remove{{cluster[1].id(), cluster[2].id()}, true};
    put(cluster, cluster[0], "k", "v", Consistency::all);
    cluster.network.drops = [](const Packet& packet) { return packet.lane == Lane::bulk; };
    REQUIRE(cluster.call(cluster[0], {Leave{}}).outcome == Outcome::done);
    cluster[1].kill();
    cluster[2].kill();
    REQUIRE(cluster.call(cluster[0], {remove}).error == "");
    REQUIRE(cluster.settle());
    CHECK(get(cluster, cluster[0], "k") == "v");
  });
}

TEST_CASE("an order that is 'not applied' is not chosen when slow votes come at last") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster[1].longest_sync = cluster[2].longest_sync = 300ms;
    const Reply reply = cluster.call(cluster[0], {.action = Configure{.evict_after = 77s}, .timeout = 40ms});
    cluster.scheduler.run_for(20s);
    CHECK((reply.outcome != Outcome::unavailable || cluster.state()->settings.evict_after != 77s));
  });
}

TEST_CASE("force gives up nothing of a peer that still answers") {
  for_some_seeds([](Cluster& cluster) {
    cluster.blueprint.settings.replicas = 1;
    cluster.form(3);
    Workload workload(cluster, 100);
    workload.fill();
    REQUIRE(cluster.call(cluster[2], {Remove{{cluster[0].id(), cluster[1].id()}, true}}).outcome ==
            Outcome::done);
    conclude(workload);
    CHECK((cluster[0].has_left() && cluster[1].has_left()));
  });
}

}  // namespace
}  // namespace gyre::sim
