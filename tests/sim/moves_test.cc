#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

bool is_bulk(const Packet& packet) { return packet.lane == Lane::bulk; }

void await_move(Cluster& cluster) {
  REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 10s));
}

double progress_of(const Machine& machine) {
  const Report& report = machine.context().gossip.health(machine.id())->report;
  return report.move != 0 ? report.progress : 0;
}

TEST_CASE("three empty peers that join while their transfers are stalled give no false 'not found'") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 100);
    workload.fill();
    cluster.network.drops = is_bulk;
    for (int joiner = 0; joiner < 3; ++joiner) cluster.add({cluster[0].address()});
    await_move(cluster);
    cluster.scheduler.run_for(10s);
    REQUIRE(cluster.state()->move);
    REQUIRE(cluster.state()->members.size() == 6);
    for (int number = 0; number < 100; ++number) {
      const std::string key = fmt::format("key-{}", number);
      CHECK(get(cluster, cluster[3 + number % 3], key, Consistency::one).starts_with("value-"));
      CHECK(get(cluster, cluster[3 + number % 3], key).starts_with("value-"));
    }
    conclude(workload);
    CHECK(cluster.state()->layout.ring.holders.size() == 6);
  });
}

TEST_CASE("two peers join at once through different seeds while a third leaves") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    Workload workload(cluster, 200);
    workload.fill();
    workload.start(4);
    cluster.add({cluster[0].address()});
    cluster.add({cluster[1].address()});
    CHECK(cluster.call(cluster[2], {Leave{}}).outcome == Outcome::done);
    CHECK(cluster.settle());
    conclude(workload);
    CHECK(cluster[2].has_left());
    CHECK(cluster.state()->layout.ring.holders.size() == 5);
  });
}

TEST_CASE("a coordinator that hears no news for a whole move gives no stale read and loses no write") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 60);
    workload.fill();
    Machine& deaf = cluster[0];
    const Epoch before = deaf.state()->epoch;
    cluster.network.drops = [&](const Packet& packet) {
      return packet.to == deaf.address() && packet.lane == Lane::control;
    };
    workload.start(6);
    for (int joiner = 0; joiner < 3; ++joiner) cluster.add({cluster[1].address()});
    REQUIRE(cluster.poll([&] { return cluster.state()->layout.ring.holders.size() == 6; }, 30s));
    cluster.scheduler.run_for(5s);
    CHECK(deaf.state()->epoch == before);
    CHECK(cluster.call(deaf, {Get{"key-0"}}).outcome == Outcome::unavailable);
    conclude(workload);
  });
}

TEST_CASE("a removal waits, and says why, while the only reachable source of a span is stale") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const Peers replicas = replicas_of(cluster, "k");
    Machine& removed = machine_of(cluster, replicas[0]);
    Machine& fresh = machine_of(cluster, replicas[1]);
    Machine& stale = machine_of(cluster, replicas[2]);
    REQUIRE(put(cluster, fresh, "k", "old", Consistency::all) == Outcome::done);
    stale.kill();
    REQUIRE(put(cluster, fresh, "k", "new") == Outcome::done);
    removed.kill();
    fresh.kill();
    stale.start();

    CHECK(cluster.call(stale, {Remove{{replicas[0]}}}).outcome == Outcome::done);
    cluster.scheduler.run_for(30s);
    CHECK(cluster.state()->layout.ring.holds(replicas[0]));
    CHECK_FALSE(status(cluster, stale).settled);
    CHECK(has(notes(cluster, stale), "too few living replicas to be copied safely"));

    fresh.start();
    REQUIRE(cluster.settle());
    CHECK(cluster.state()->find(replicas[0]) == nullptr);
    CHECK(get(cluster, stale, "k") == "new");
  });
}

TEST_CASE("a move ends with no operator, whoever dies halfway") {
  // The steward that proposed the move is the voter with the lowest id.
  enum class Victim { joiner, proposer, another_source };
  for (const Victim victim : {Victim::joiner, Victim::proposer, Victim::another_source}) {
    for_some_seeds([&](Cluster& cluster) {
      cluster.blueprint.settings.transfer_bytes_per_second = 20'000;
      cluster.form(4);
      Workload workload(cluster, 500);
      workload.fill();
      workload.start(2);
      const std::vector<PeerId> voters = cluster.state()->voters();
      Machine& joiner = cluster.add({cluster[0].address()});
      const PeerId joiner_id = joiner.id();
      REQUIRE(cluster.poll([&] { return progress_of(joiner) >= 0.4; }, 30s));
      REQUIRE(progress_of(joiner) < 1);

      (victim == Victim::joiner ? joiner : machine_of(cluster, voters[victim == Victim::proposer ? 0 : 3]))
          .kill();
      REQUIRE(cluster.poll([&] { return !cluster.state()->move; }, 30s));
      CHECK(cluster.state()->layout.ring.holds(joiner_id) == (victim != Victim::joiner));
      conclude(workload);
      CHECK(cluster.state()->layout.ring.holds(joiner_id));
    });
  }
}

TEST_CASE("a state that its proposer chose and told nobody is chosen again") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster.network.drops = carries<News, Amendment>;
    REQUIRE(cluster.call(cluster[0], {Configure{.evict_after = 77s}}).outcome == Outcome::done);
    cluster[0].kill();
    cluster.network.heal();
    CHECK(cluster.poll([&] { return cluster[1].state()->settings.evict_after == 77s; }, 10s));
  });
}

TEST_CASE("a transfer whose link fails after each tenth finishes, and resends only a little") {
  for (const Duration outage : {Duration(30ms), Duration(7s)}) {
    for_some_seeds([&](Cluster& cluster) {
      // Each failure may lose the pages in flight. At this rate they are much smaller than a tenth.
      cluster.blueprint.settings.transfer_bytes_per_second = 10'000;
      cluster.form(3);
      Workload workload(cluster, 4000);
      workload.fill();
      REQUIRE(cluster.poll([&] { return !cluster.disagreement(); }, 30s));

      constexpr size_t kShare = 3000;
      size_t sent = 0;
      size_t outages = 0;
      Instant mended;
      Machine& joiner = cluster.add({cluster[0].address()});
      cluster.network.drops = [&](const Packet& packet) {
        if (!is_bulk(packet) || packet.to != joiner.address()) return false;
        if (cluster.scheduler.now() < mended) return true;
        for (const Message& message : packet.open().messages) {
          if (const auto* page = std::get_if<Fetched>(&message)) sent += page->records.size();
        }
        if (sent < (outages + 1) * kShare / 10) return false;
        ++outages;
        mended = cluster.scheduler.now() + outage;
        joiner.link_failed(packet.from);
        return true;
      };
      REQUIRE(cluster.settle(5min));
      CHECK(outages >= 9);
      CHECK(sent <= joiner.context().store.total().entries * 11 / 10);
      conclude(workload);
    });
  }
}

TEST_CASE("a join and a leave finish while one peer is dead") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    Workload workload(cluster, 200);
    workload.fill();
    workload.start(4);
    cluster[0].kill();
    cluster.add({cluster[1].address()});
    REQUIRE(cluster.settle());
    REQUIRE(cluster.call(cluster[2], {Leave{}}).outcome == Outcome::done);
    CHECK(cluster.poll([&] { return cluster[2].has_left(); }, 30s));
    conclude(workload);
  });
}

TEST_CASE("a leave that would leave no quorum waits, and requests go on") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster[0].kill();
    cluster.scheduler.run_for(5s);
    REQUIRE(cluster.call(cluster[1], {Leave{}}).outcome == Outcome::done);
    cluster.scheduler.run_for(10s);
    CHECK(has(notes(cluster, cluster[2]), "The move is waiting"));
    CHECK(put(cluster, cluster[2], "k", "v") == Outcome::done);
    cluster[0].start();
    CHECK(cluster.poll([&] { return cluster[1].has_left(); }, 30s));
    CHECK(has(notes(cluster, cluster[2]), "Two members tolerate no failure"));
  });
}

TEST_CASE("a former replica hands over what only it holds before it drops its copy") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    Machine& leaver = cluster[0];
    const std::string key = key_on(cluster, {leaver.id()});
    // Nobody can pull from it until the move is over.
    cluster.network.drops = [&](const Packet& packet) {
      return packet.from == leaver.address() && packet.lane != Lane::control &&
             cluster.state()->layout.ring.holds(leaver.id());
    };
    REQUIRE(put(cluster, leaver, key, "only here", Consistency::one) == Outcome::done);
    REQUIRE(cluster.call(leaver, {Leave{}}).outcome == Outcome::done);
    REQUIRE(cluster.poll([&] { return leaver.has_left(); }, 5min));
    CHECK(get(cluster, cluster[1], key) == "only here");
  });
}

TEST_CASE("changing the number of replicas makes and drops copies") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    Workload workload(cluster, 100);
    workload.fill();
    for (const uint32_t replicas : {5U, 1U, 3U}) {
      REQUIRE(cluster.call(cluster[0], {Configure{.replicas = replicas}}).outcome == Outcome::done);
      REQUIRE(cluster.settle());
      uint64_t copies = 0;
      for (const PeerStatus& peer : status(cluster, cluster[1]).peers) copies += peer.report.records;
      CHECK(copies == 100 * replicas);
    }
    conclude(workload);
  });
}

}  // namespace
}  // namespace gyre::sim
