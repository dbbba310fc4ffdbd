#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

constexpr std::string_view kNone = "[no such key]";

void await_purge(Cluster& cluster) {
  REQUIRE(cluster.poll([&] { return !cluster.leftovers() && !cluster.disagreement(); }, 2min));
}

void check_everywhere(Cluster& cluster, const std::string& key, std::string_view expected) {
  for (Machine* via : cluster.running()) CHECK(get(cluster, *via, key) == std::string(expected));
}

TEST_CASE("tombstones go once every member has done its part, and the cluster then falls quiet") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    for (int key = 0; key < 100; ++key) {
      cluster.call(cluster[key % 5], {Increment{std::to_string(key)}});
      cluster.call(cluster[key % 4], {Delete{std::to_string(key)}});
    }
    REQUIRE(stored_entries(cluster) > 0);
    await_purge(cluster);
    CHECK(stored_entries(cluster) == 0);

    cluster.scheduler.run_for(30s);
    const LogPosition written = cluster[0].platter.log_end;
    cluster.scheduler.run_for(2min);
    CHECK(cluster[0].platter.log_end == written);
  });
}

TEST_CASE("a key stays deleted when a replica that missed it returns after every timer has run out") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    put(cluster, cluster[0], "k", "v", Consistency::all);
    cluster[2].kill();
    cluster.call(cluster[0], {Delete{"k"}});
    cluster.scheduler.run_for(5min);
    for (size_t index = 0; index < 2; ++index) cluster[index].clock_error = std::chrono::years(1);
    cluster.scheduler.run_for(1min);
    CHECK(has(notes(cluster, cluster[0]),
              "The purge of tombstones is waiting for sim:3 to return or be removed"));

    cluster[2].start();
    check_everywhere(cluster, "k", kNone);
    await_purge(cluster);
    CHECK(stored_entries(cluster) == 0);
  });
}

TEST_CASE("a key is deleted and made again while peers with an old copy and an old hint are down") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    Machine& stand_in = cluster[0];
    Machine& stale = cluster[1];
    const std::string again = key_on(cluster, {stale.id()}, stand_in.id());
    put(cluster, cluster[2], again, "old copy", Consistency::all);
    isolate(cluster, stand_in);
    REQUIRE(put(cluster, stand_in, again, "old hint", Consistency::one) == Outcome::done);
    REQUIRE(stand_in.has_hints());
    stand_in.kill();
    stale.kill();
    cluster.network.heal();
    cluster.scheduler.run_for(3s);

    REQUIRE(cluster.call(cluster[2], {Delete{again}}).outcome == Outcome::done);
    cluster.scheduler.run_for(2min);
    CHECK(cluster.state()->purge.horizon == 0);
    REQUIRE(cluster.call(cluster[3], {Put{again, "new", {}, {.absent = true}}}).outcome == Outcome::done);
    cluster.heal();
    await_purge(cluster);
    check_everywhere(cluster, again, "new");
  });
}

TEST_CASE("keys deleted during a stalled join stay deleted when the range returns to its former owner") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    for (int key = 0; key < 60; ++key) put(cluster, cluster[0], std::to_string(key), "v", Consistency::all);
    cluster.network.drops = [](const Packet& packet) { return packet.lane == Lane::bulk; };
    Machine& joiner = cluster.add({cluster[0].address()});
    REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 10s));
    cluster[2].kill();
    for (int key = 0; key < 60; ++key)
      REQUIRE(cluster.call(cluster[0], {Delete{std::to_string(key)}}).error == "");
    cluster.network.heal();
    REQUIRE(cluster.settle());
    cluster.scheduler.run_for(1min);

    REQUIRE(cluster.call(joiner, {Leave{}}).outcome == Outcome::done);
    REQUIRE(cluster.poll([&] { return joiner.has_left(); }, 1min));
    cluster[2].start();
    for (int key = 0; key < 60; ++key) check_everywhere(cluster, std::to_string(key), kNone);
    await_purge(cluster);
    CHECK(stored_entries(cluster) == 0);
  });
}

TEST_CASE("a leaver that comes back after it was given up hands over nothing that has been purged") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    Machine& leaver = cluster[0];
    const std::string key = key_on(cluster, {leaver.id()});
    put(cluster, leaver, key, "v", Consistency::all);
    cluster.network.drops = carries<Offer>;
    REQUIRE(cluster.call(leaver, {Leave{}}).outcome == Outcome::done);
    REQUIRE(cluster.poll([&] { return !cluster.state()->layout.ring.holds(leaver.id()); }, 30s));
    leaver.kill();
    cluster.network.heal();
    cluster.call(cluster[1], {Delete{key}});
    await_purge(cluster);

    leaver.start();
    REQUIRE(cluster.poll([&] { return leaver.has_left(); }, 30s));
    CHECK(leaver.logged("dismissed"));
    check_everywhere(cluster, key, kNone);
  });
}

TEST_CASE("neither value comes back when a replica missed an overwrite that has since expired") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    put(cluster, cluster[0], "k", "old", Consistency::all);
    cluster[2].kill();
    cluster.call(cluster[0], {Put{"k", "brief", 2s}});
    cluster.scheduler.run_for(2min);
    cluster[2].start();
    check_everywhere(cluster, "k", kNone);
    await_purge(cluster);
    CHECK(stored_entries(cluster) == 0);
  });
}

TEST_CASE("a record is returned until it expires and never after, and its space comes back unread") {
  for (const Conflicts conflicts : {Conflicts::latest, Conflicts::keep}) {
    for_some_seeds([&](Cluster& cluster) {
      cluster.form(4);
      cluster.call(cluster[0], {CreateTable{conflicts, 10s}, "t"});
      const auto call = [&](Action action) {
        return cluster.call(cluster.random.pick(cluster.machines), {std::move(action), "t"});
      };
      for (int key = 0; key < 30; ++key) call(Put{std::to_string(key), "v"});
      call(Put{"own", "v", 3s});
      cluster.scheduler.run_for(2950ms);
      CHECK(call(Get{"own"}).outcome == Outcome::done);
      cluster.scheduler.run_for(50ms);
      CHECK(call(Get{"own"}).outcome == Outcome::not_found);
      CHECK(std::get<Page>(call(Scan{}).result).entries.size() == 30);
      CHECK(cluster.poll([&] { return stored_entries(cluster) == 0; }, 1min));
    });
  }
}

TEST_CASE(
    "a clock that is ten years ahead for a while expires nothing early, and its keys stay replaceable") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster.call(cluster[1], {Put{"lease", "v", 1h}});
    Machine& fast = machine_of(cluster, replicas_of(cluster, "lease")[0]);
    fast.clock_error = std::chrono::years(10);
    for (const bool restarted : {false, true}) {
      if (restarted) fast.kill();
      fast.start();
      CHECK(get(cluster, fast, "lease") == "v");
      cluster.scheduler.run_for(30s);
      CHECK(get(cluster, fast, "lease") == "v");
    }
    put(cluster, fast, "k", "from the future");
    cluster.call(fast, {Put{"brief", "v", 5s}});

    fast.clock_error = {};
    cluster.scheduler.run_for(6s);
    check_everywhere(cluster, "brief", kNone);
    for (const Consistency consistency : {Consistency::one, Consistency::quorum}) {
      put(cluster, cluster[1], "k", std::to_string(static_cast<int>(consistency)), consistency);
      cluster.scheduler.run_for(1s);
      check_everywhere(cluster, "k", std::to_string(static_cast<int>(consistency)));
    }
  });
}

}  // namespace
}  // namespace gyre::sim
