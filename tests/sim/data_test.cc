#include <map>
#include <utility>

#include "tests/sim/script.h"
#include "tests/sim/storm.h"

namespace gyre::sim {
namespace {

TEST_CASE("a seed replays exactly, and is no gentle one") {
  uint64_t another = 0;
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    const Verdict verdict = run_storm(seed);
    CHECK(verdict.fingerprint == run_storm(seed).fingerprint);
    CHECK(verdict.fingerprint != std::exchange(another, verdict.fingerprint));
    CHECK(verdict.operations >= 1000);
    CHECK(verdict.faults >= 5);
    CHECK(verdict.moves >= 1);
  }
}

TEST_CASE("a put through a slow clock replaces a put through a fast one") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster[0].clock_error = 1min;
    cluster[1].clock_error = -1min;
    REQUIRE(put(cluster, cluster[0], "k", "first") == Outcome::done);
    REQUIRE(put(cluster, cluster[1], "k", "second") == Outcome::done);
    for (Machine& via : cluster.machines) CHECK(get(cluster, via, "k") == "second");
  });
}

TEST_CASE("a peer that holds no replica forwards to the key's successor") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const std::string key = key_on(cluster, {}, cluster[0].id());
    const Peers replicas = replicas_of(cluster, key);
    const auto path = [&] { return cluster.call(cluster[0], {.action = Put{key, "v"}, .trace = true}).path; };

    const std::vector<Hop> hops = path();
    REQUIRE(hops.size() == 4);
    CHECK(hops[0].peer == cluster[0].address());
    CHECK(hops[0].part == Hop::Part::forwarded);
    CHECK(hops[1].peer == machine_of(cluster, replicas[0]).address());
    CHECK(hops[1].part == Hop::Part::coordinated);

    machine_of(cluster, replicas[0]).kill();
    cluster.scheduler.run_for(5ms);
    CHECK(path().at(1).peer == machine_of(cluster, replicas[1]).address());
  });
}

TEST_CASE("a forwarded write that the network repeats much later is not applied again") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const std::string key = key_on(cluster, {}, cluster[0].id());
    Packet forward;
    cluster.network.drops = [&](const Packet& packet) {
      if (!forward.frame && carries<Forward>(packet)) forward = packet;
      return false;
    };
    REQUIRE(put(cluster, cluster[0], key, "old") == Outcome::done);
    REQUIRE(put(cluster, cluster[0], key, "new") == Outcome::done);
    for (const bool after_a_restart : {false, true}) {
      Machine& receiver = *cluster.network.listener_at(forward.to);
      if (after_a_restart) receiver.kill();
      receiver.start();
      cluster.network.send(forward);
      cluster.scheduler.run_for(1s);
      CHECK(get(cluster, cluster[0], key) == "new");
    }
  });
}

TEST_CASE("a failed write says whether it may have been applied") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster.network.drops = carries<Found>;
    CHECK(put(cluster, cluster[0], "k", "never") == Outcome::unavailable);
    CHECK(cluster.call(cluster[0], {Get{"k"}}).outcome == Outcome::unavailable);
    cluster.network.drops = carries<Written>;
    CHECK(get(cluster, cluster[1], "k") == "[no such key]");
    CHECK(put(cluster, cluster[0], "k", "maybe") == Outcome::unknown);
    cluster.network.heal();
    CHECK(get(cluster, cluster[1], "k") == "maybe");
  });
}

TEST_CASE("consistency all waits for every replica") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster[2].longest_sync = 500ms;
    REQUIRE(put(cluster, cluster[0], "k", "v", Consistency::all) == Outcome::done);
    CHECK(own_copy(cluster, cluster[2], "k") == "v");
    cluster[2].kill();
    CHECK(put(cluster, cluster[0], "k", "w", Consistency::all) == Outcome::unavailable);
    CHECK(has(get(cluster, cluster[0], "k", Consistency::all), "needs every replica"));
  });
}

TEST_CASE("a peer that was down catches up by itself, deletes included") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Workload workload(cluster, 2000);
    workload.fill();
    cluster[2].kill();
    cluster.scheduler.run_for(5s);
    REQUIRE(put(cluster, cluster[0], "key-7", "changed") == Outcome::done);
    REQUIRE(cluster.call(cluster[0], {Delete{"key-8"}}).outcome == Outcome::done);

    size_t fetched = 0;
    cluster.network.drops = [&](const Packet& packet) {
      for (const Message& message : packet.open().messages) {
        if (const auto* page = std::get_if<Fetched>(&message)) fetched += page->records.size();
      }
      return false;
    };
    cluster[2].start();
    cluster.scheduler.run_for(500ms);
    CHECK(own_copy(cluster, cluster[2], "key-7") == "changed");
    CHECK(own_copy(cluster, cluster[2], "key-8") == "[no such key]");
    CHECK(fetched <= 6);
    CHECK(cluster.disagreement().value_or("") == "");
  });
}

TEST_CASE("a scan returns each selected key once, through any peer and across a join") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    std::map<std::string, std::string> expected;
    for (int number = 0; number < 200; ++number) {
      const std::string key = fmt::format("{}{:03}", number % 2 == 0 ? "even" : "odd", number);
      const std::string value(number % 10 == 0 ? 100'000 : 10, 'v');
      REQUIRE(put(cluster, cluster[0], key, value) == Outcome::done);
      if (key >= "even010" && key < "even150") expected[key] = value;
    }
    REQUIRE(cluster.call(cluster[0], {Delete{"even020"}}).outcome == Outcome::done);
    expected.erase("even020");

    cluster.add({cluster[0].address()});
    std::map<std::string, std::string> seen;
    Scan scan{.selection = {.from = "even010", .to = "even150", .prefix = "ev"}, .limit = 7};
    do {
      const Page page = std::get<Page>(cluster.call(cluster.random.pick(cluster.machines), {scan}).result);
      CHECK(page.entries.size() <= 7);
      for (const Entry& entry : page.entries) CHECK(seen.emplace(entry.key, entry.value).second);
      scan.cursor = page.cursor;
      cluster.scheduler.run_for(30ms);
    } while (!scan.cursor.empty());
    CHECK((seen == expected));
  });
}

TEST_CASE("requests past a limit are refused by name") {
  Cluster cluster(1);
  cluster.form(1);
  const auto refusal = [&](Request request) {
    const Reply reply = cluster.call(cluster[0], std::move(request));
    return reply.outcome == Outcome::bad_request ? reply.error : "";
  };
  CHECK(has(refusal({Get{""}}), "1 to 2048 bytes"));
  CHECK(has(refusal({Delete{std::string(2049, 'k')}}), "1 to 2048 bytes"));
  CHECK(has(refusal({Put{"k", std::string(8 * kMiB + 1, 'v')}}), "8 MiB"));
  CHECK(has(refusal({Get{"k"}, "other"}), "no table 'other'"));
  CHECK(has(refusal({CreateTable{}, "other\n"}), "'other\\n' cannot be a table's name"));
  CHECK(has(refusal({Put{"k", "v", 0s}}), "ttl"));
  CHECK(has(refusal({.action = Increment{"k"}, .consistency = Consistency::one}), "needs a quorum"));
  CHECK(has(refusal({Scan{.cursor = "junk"}}), "cursor"));
  CHECK(has(refusal({Configure{.replicas = 0}}), "replicas"));
  CHECK(has(refusal({Leave{}}), "no member would remain"));
  CHECK(put(cluster, cluster[0], std::string(2048, 'k'), std::string(8 * kMiB, 'v')) == Outcome::done);
}

}  // namespace
}  // namespace gyre::sim
