#include <set>

#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

bool all_know_dead(Cluster& cluster, PeerId peer) {
  return std::ranges::all_of(cluster.running(),
                             [&](const Machine* each) { return each->context().gossip.dead(peer); });
}

TEST_CASE("peers with one --join list wait for each other, and found exactly one cluster") {
  for_some_seeds([](Cluster& cluster) {
    const std::vector<Address> everyone{"sim:1", "sim:2", "sim:3"};
    cluster.network.weather = {.loss = 0.2, .repeats = 0.2, .stragglers = 0.2};
    cluster.add(everyone);
    cluster.add(everyone);
    cluster.scheduler.run_for(10s);
    CHECK_FALSE(cluster.state());
    CHECK(has(get(cluster, cluster[0], "k"), "no answer yet from sim:3"));
    cluster.add(everyone);
    cluster.add({"sim:1"});
    REQUIRE(cluster.settle());
    CHECK(std::ranges::count_if(cluster.machines,
                                [](const Machine& each) { return each.logged("founded"); }) == 1);
  });
}

TEST_CASE("peers that each list all the others found one cluster") {
  for_some_seeds([](Cluster& cluster) {
    cluster.add({"sim:2", "sim:3"});
    cluster.add({"sim:1", "sim:3"});
    cluster.add({"sim:1", "sim:2"});
    CHECK(cluster.settle());
  });
}

TEST_CASE("a dead peer is evicted after its countdown, and returns as a new member") {
  for_some_seeds([](Cluster& cluster) {
    cluster.blueprint.settings.evict_after = 30s;
    cluster.form(5);
    Workload workload(cluster, 200);
    workload.fill();
    const PeerId old_id = cluster[4].id();
    cluster[4].kill(true);
    CHECK(cluster.poll([&] { return all_know_dead(cluster, old_id); }, 3s));

    cluster.scheduler.run_for(20s);
    const Status seen = status(cluster, cluster[0]);
    const auto dead = std::ranges::find(seen.peers, old_id, &PeerStatus::id);
    REQUIRE(dead->evict_in);
    CHECK((*dead->evict_in > 8s && *dead->evict_in <= 10s + kTickInterval));

    REQUIRE(cluster.poll([&] { return cluster.state()->members.size() == 4; }, 15s));
    REQUIRE(cluster.settle());
    CHECK(cluster.disagreement().value_or("") == "");
    conclude(workload);
    CHECK(cluster[4].logged("cast out"));
    CHECK(cluster[4].id() != old_id);
  });
}

TEST_CASE("a peer that was away while all the members changed finds the cluster through its --join list") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    const PeerId away = cluster[0].id();
    cluster[0].kill();
    for (int joiner = 0; joiner < 3; ++joiner) cluster.add({cluster[1].address()});
    REQUIRE(cluster.settle());
    REQUIRE(cluster.call(cluster[3], {Remove{{away, cluster[1].id(), cluster[2].id()}}}).error == "");
    REQUIRE(cluster.poll([&] { return cluster.running().size() == 3; }, 1min));
    cluster[0].config.join = {cluster[3].address()};
    cluster[0].start();
    CHECK(cluster.poll([&] { return cluster.state()->layout.ring.holders.size() == 4; }, 30s));
  });
}

TEST_CASE("no peer is evicted if too few would remain for all replicas") {
  for_some_seeds([](Cluster& cluster) {
    cluster.blueprint.settings.evict_after = 1s;
    cluster.form(3);
    cluster[2].kill();
    cluster.scheduler.run_for(30s);
    CHECK(cluster.state()->members.size() == 3);
    CHECK(has(notes(cluster, cluster[0]), "too few peers would remain for 3 replicas"));
  });
}

TEST_CASE("a removed peer stays removed when one that slept through it wakes") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(6);
    const PeerId removed = cluster[5].id();
    cluster[0].pause();
    REQUIRE(cluster.call(cluster[1], {Remove{{removed}}}).outcome == Outcome::done);
    REQUIRE(cluster.poll([&] { return cluster[5].has_left(); }, 1min));
    REQUIRE(cluster[0].state()->find(removed) != nullptr);
    cluster[0].resume();
    cluster.scheduler.run_for(30s);
    REQUIRE(cluster.settle());
    CHECK(cluster.state()->members.size() == 5);
    for (const Machine* each : cluster.running()) CHECK(each->context().gossip.health(removed) == nullptr);
  });
}

TEST_CASE("a peer that restarts on another's old address answers for nobody but itself") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    const PeerId absent = cluster[1].id();
    const PeerId mover = cluster[2].id();
    cluster[1].kill();
    cluster[2].kill();
    cluster[2].config.address = cluster[1].address();
    cluster[2].start();
    CHECK(put(cluster, cluster[0], "k", "v") == Outcome::done);
    CHECK(put(cluster, cluster[0], "k", "w", Consistency::all) == Outcome::unavailable);
    CHECK(all_know_dead(cluster, absent));
    cluster.scheduler.run_for(5s);
    CHECK(cluster.state()->find(mover)->address == "sim:2");
  });
}

TEST_CASE("no member or data crosses when a peer of another cluster takes a dead peer's address") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    const PeerId dead = cluster[2].id();
    cluster[2].kill();
    Machine& stranger = cluster.add({});
    REQUIRE(put(cluster, stranger, "theirs", "v") == Outcome::done);
    stranger.kill();
    stranger.config.address = cluster[2].address();
    stranger.start();

    REQUIRE(put(cluster, cluster[0], "ours", "v") == Outcome::done);
    cluster.scheduler.run_for(30s);
    CHECK(stranger.state()->members.size() == 1);
    CHECK(cluster[0].state()->members.size() == 3);
    CHECK(cluster[0].context().gossip.dead(dead));
    CHECK(get(cluster, stranger, "ours") == "[no such key]");
    CHECK(get(cluster, cluster[0], "theirs") == "[no such key]");
  });
}

TEST_CASE("peers that are paused over and over get no healthy peer declared dead") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(7);
    const PeerId victim = cluster[2].id();
    for (int round = 0; round < 60; ++round) {
      Machine& sleeper = cluster[cluster.random.below(2)];
      sleeper.paused() ? sleeper.resume() : sleeper.pause();
      cluster.scheduler.run_for(cluster.random.between(20ms, 3s));
      if (round == 30) cluster[2].kill(true);
    }
    cluster[0].resume();
    cluster[1].resume();
    CHECK(cluster.poll([&] { return all_know_dead(cluster, victim); }, 10s));
    for (const Machine& observer : cluster.machines) {
      for (size_t healthy = 3; healthy < 7; ++healthy)
        CHECK_FALSE(observer.logged(cluster[healthy].address() + " is dead"));
    }
  });
}

TEST_CASE("a link that fails one way changes no membership, and requests go round it") {
  for_some_seeds([](Cluster& cluster) {
    cluster.blueprint.settings.evict_after = 1s;
    cluster.form(5);
    const std::vector<Member> members = cluster.state()->members;
    Workload workload(cluster, 60);
    workload.fill();
    cluster.network.cut(cluster[0].address(), cluster[1].address());
    cluster.scheduler.run_for(2s);
    workload.start(4);
    cluster.scheduler.run_for(30s);
    CHECK(workload.failed() == 0);
    CHECK(workload.slowest() < 200ms);
    CHECK((cluster.state()->members == members));
    for (const Machine& observer : cluster.machines) CHECK_FALSE(observer.logged("is dead"));
    conclude(workload);
  });
}

TEST_CASE("a cluster that several peers found together is not settled until they are all in") {
  for_some_seeds([](Cluster& cluster) {
    cluster.network.drops = carries<Join>;
    for (int peer = 0; peer < 3; ++peer) cluster.add({"sim:1", "sim:2", "sim:3"});
    cluster.scheduler.run_for(2s);
    Machine& founder = machine_of(cluster, cluster.state()->members.at(0).id);
    CHECK_FALSE(status(cluster, founder).settled);
    cluster.network.drops = nullptr;
    REQUIRE(cluster.poll([&] { return status(cluster, founder).settled; }, 5s));
    CHECK(cluster.state()->voters().size() == 3);
  });
}

}  // namespace
}  // namespace gyre::sim
