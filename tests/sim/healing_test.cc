#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

Findings audit(Cluster& cluster, Machine& machine, bool repair) {
  const Audit request{cluster.random.next(), repair};
  Findings findings;
  REQUIRE(cluster.poll(
      [&] { return (findings = std::get<Findings>(cluster.call(machine, {request}).result)).done; }, 1min));
  return findings;
}

// Until the old id is gone and the machine holds its share again.
void await_rebuild(Cluster& cluster, PeerId old_id) {
  REQUIRE(cluster.poll([&] { return cluster.state()->find(old_id) == nullptr; }, 20s));
  REQUIRE(cluster.settle());
  CHECK(cluster.state()->members.size() == 3);
}

TEST_CASE("replicas converge with no client and no restart, after writes were lost on the way") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    cluster.network.drops = [&](const Packet& packet) {
      return packet.to == cluster[4].address() && carries<Write>(packet);
    };
    for (int key = 0; key < 100; ++key)
      REQUIRE(put(cluster, cluster[0], std::to_string(key), "v") == Outcome::done);
    CHECK(cluster.disagreement());
    CHECK(cluster.poll([&] { return !cluster.disagreement(); }, 15s));
  });
}

TEST_CASE("a sync ends when the source has one record where the puller has many in one leaf") {
  Cluster cluster(1);
  cluster.form(3);
  const auto crowded = [](uint64_t token) {
    return Record(position(TableId::standard, token) + std::string(2, '\0'), RecordKind::value, {1, 1});
  };
  for (uint64_t token = 0; token < 1000; ++token) cluster[0].context().store.write(crowded(2 * token));
  cluster[1].context().store.write(crowded(501));
  cluster.network.drops = [&](const Packet& packet) {
    return packet.to != cluster[0].address() && carries<Fetched>(packet);
  };
  CHECK(audit(cluster, cluster[0], true).unreachable.empty());
  CHECK(cluster[0].context().store.digest(whole_table(TableId::standard)).entries == 1001);
}

TEST_CASE("verify reports a difference and changes nothing, and repair mends it") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 500);
    workload.fill();
    workload.start(4);
    CHECK(audit(cluster, cluster[2], false).differences == 0);
    conclude(workload);

    // Keeps the background repair away, which starts only one sync at a time, by never letting its sync end.
    std::optional<uint64_t> background;
    cluster.network.drops = [&](const Packet& packet) {
      if (packet.to == cluster[2].address()) return carries<Write>(packet);
      if (packet.from != cluster[2].address() || !carries<Compare>(packet)) return false;
      const uint64_t id = std::get<Compare>(packet.open().messages.front()).ticket.id;
      return (background = background.value_or(id)) == id;
    };
    REQUIRE(cluster.poll([&] { return background.has_value(); }, 10s));
    put(cluster, cluster[0], "missed", "v");

    const Findings found = audit(cluster, cluster[2], false);
    CHECK(found.differences == 2);
    CHECK(found.examples.at(0).key == "missed");
    CHECK(own_copy(cluster, cluster[2], "missed") == "[no such key]");
    CHECK(audit(cluster, cluster[2], true).differences == 1);
    CHECK(own_copy(cluster, cluster[2], "missed") == "v");
  });
}

TEST_CASE("a write at consistency one succeeds on a peer that is all alone, and reaches its replicas later") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const std::string key = key_on(cluster, {}, cluster[0].id());
    put(cluster, cluster[0], key, "before");
    for (size_t index = 1; index < 5; ++index) cluster[index].kill(index % 2 == 0);
    CHECK(put(cluster, cluster[0], key, "first", Consistency::one) == Outcome::done);
    CHECK(put(cluster, cluster[0], key, "second", Consistency::one) == Outcome::done);
    cluster[0].kill();
    cluster.scheduler.run_for(1h);
    cluster.heal();
    REQUIRE(cluster.poll([&] { return !cluster.leftovers() && !cluster.disagreement(); }, 30s));
    CHECK(get(cluster, cluster[1], key) == "second");
  });
}

TEST_CASE("writes at consistency one outlast the eviction of the peer that took them while it was cut off") {
  for_some_seeds([](Cluster& cluster) {
    cluster.blueprint.settings.evict_after = 5s;
    cluster.form(5);
    const std::vector keys{key_on(cluster, {cluster[0].id()}), key_on(cluster, {}, cluster[0].id())};
    isolate(cluster, cluster[0]);
    cluster.scheduler.run_for(3s);
    for (const std::string& key : keys)
      REQUIRE(put(cluster, cluster[0], key, "v", Consistency::one) == Outcome::done);
    REQUIRE(cluster.poll([&] { return cluster.state()->members.size() == 4; }, 30s));
    cluster.network.heal();
    REQUIRE(cluster.poll(
        [&] { return cluster[0].logged("cast out") && cluster.settle(0s) && !cluster.leftovers(); }, 30s));
    for (const std::string& key : keys) CHECK(get(cluster, cluster[1], key) == "v");
  });
}

TEST_CASE("a directory that is put back from an older copy is recognised and rebuilt, with no stale read") {
  enum class Copy { while_stopped, while_running, and_all_restart, and_restarted_alone_first };
  for (const Copy copy :
       {Copy::while_stopped, Copy::while_running, Copy::and_all_restart, Copy::and_restarted_alone_first}) {
    CAPTURE(copy);
    for_some_seeds([&](Cluster& cluster) {
      cluster.form(3);
      Machine& victim = cluster[0];
      const PeerId old_id = victim.id();
      put(cluster, victim, "k", "old", Consistency::all);
      if (copy != Copy::while_running) victim.kill();
      const Platter older = victim.platter;
      victim.start();
      cluster.scheduler.run_for(1s);

      // Afterwards the victim and the one that missed the write would be a quorum for the old value.
      cluster.network.drops = [&](const Packet& packet) {
        return packet.to == cluster[1].address() && packet.lane != Lane::control &&
               packet.from != victim.address();
      };
      REQUIRE(put(cluster, cluster[2], "k", "new") == Outcome::done);
      cluster.scheduler.run_for(copy == Copy::and_all_restart ? 500ms : 0ms);
      victim.kill();
      victim.platter = older;
      for (int restart = 0; copy == Copy::and_restarted_alone_first && restart < 20; ++restart) {
        isolate(cluster, victim);
        victim.start();
        cluster.scheduler.run_for(100ms);
        victim.kill();
      }
      for (size_t index = 1; copy == Copy::and_all_restart && index < 3; ++index) cluster[index].kill();
      cluster.heal();

      CHECK(get(cluster, victim, "k") != "old");
      await_rebuild(cluster, old_id);
      CHECK(victim.logged("rolled back"));
      CHECK(own_copy(cluster, victim, "k") == "new");
    });
  }
}

TEST_CASE("a wiped peer takes a new id and replaces its old self, also in a cluster of three") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 200);
    workload.fill();
    workload.start(4);
    const PeerId old_id = cluster[0].id();
    cluster[0].wipe();
    cluster[0].start();
    await_rebuild(cluster, old_id);
    conclude(workload);
  });
}

TEST_CASE("a new machine takes a dead one's place in a cluster of three, in one move") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 200);
    workload.fill();
    const PeerId old_id = cluster[0].id();
    cluster[0].kill(true);
    cluster.blueprint.replace = cluster[0].address();
    Machine& heir = cluster.add({cluster[1].address()});
    size_t most_holders = 0;
    cluster.network.drops = [&](const Packet&) {
      most_holders = std::max(most_holders, cluster.state()->layout.ring.holders.size());
      return false;
    };
    await_rebuild(cluster, old_id);
    CHECK(heir.logged("sim:4 takes the place of peer " + to_string(old_id)));
    CHECK_FALSE(heir.logged("sim:4 joins"));
    CHECK(most_holders == 3);
    CHECK(cluster.disagreement().value_or("") == "");
  });
}

TEST_CASE("a peer that is alive cannot be replaced") {
  Cluster cluster(1);
  cluster.form(3);
  cluster.blueprint.replace = cluster[0].address();
  cluster.add({cluster[1].address()});
  CHECK_THROWS_WITH(cluster.scheduler.run_for(5s), doctest::Contains("cannot replace sim:1, which is alive"));
}

TEST_CASE("a peer that crashes in a loop during heavy writes builds up no backlog, and converges at last") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 300);
    workload.fill();
    workload.start(24);
    for (int crash = 0; crash < 40; ++crash) {
      cluster[2].kill(crash % 2 == 0);
      cluster.scheduler.run_for(cluster.random.between(0ms, 200ms));
      cluster[2].start();
      cluster.scheduler.run_for(cluster.random.between(0ms, 200ms));
      for (const Machine& machine : cluster.machines) {
        const LogPosition kept =
            machine.platter.log.empty() ? 0 : machine.platter.log_end - machine.platter.log.begin()->first;
        REQUIRE(kept < 8 * cluster.blueprint.limits.log_bytes);
        REQUIRE(machine.context().store.written() - machine.context().store.synced() < 64 * kKiB);
        REQUIRE_FALSE(machine.has_hints());
      }
    }
    conclude(workload);
  });
}

TEST_CASE("when disks fill during writes and a join, errors are clear, reads go on, and writing resumes") {
  for (const size_t full : {2, 4}) {
    for_some_seeds([&](Cluster& cluster) {
      cluster.blueprint.settings.transfer_bytes_per_second = 5000;
      cluster.form(3);
      Workload workload(cluster, 200);
      workload.fill();
      workload.start(4);
      cluster.add({cluster[0].address()});
      REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 10s));
      cluster.scheduler.run_for(300ms);
      for (size_t index = 0; index < full; ++index) cluster[index].platter.full = true;
      cluster.scheduler.run_for(3s);

      const Reply refused = cluster.call(cluster[2], {Put{"new", "v"}});
      CHECK(refused.outcome == Outcome::unavailable);
      CHECK(has(refused.error, "cannot write to its disk: the simulated disk: No space left on device"));
      CHECK(has(notes(cluster, cluster[2]), "sim:1 cannot write to its disk"));
      for (int key = 40; key < 200; ++key)
        CHECK(get(cluster, cluster[key % 4], fmt::format("key-{}", key)).starts_with("value-"));

      for (Machine& machine : cluster.machines) machine.platter.full = false;
      cluster.scheduler.run_for(500ms);
      CHECK(put(cluster, cluster[2], "new", "v") == Outcome::done);
      conclude(workload);
    });
  }
}

TEST_CASE("a key that only one replica could update is still read while the other disks are full") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    put(cluster, cluster[0], "k", "old", Consistency::all);
    cluster[1].platter.full = cluster[2].platter.full = true;
    CHECK(put(cluster, cluster[0], "k", "half written") == Outcome::unknown);
    for (Machine& via : cluster.machines) CHECK(get(cluster, via, "k") == "old");
  });
}

}  // namespace
}  // namespace gyre::sim
