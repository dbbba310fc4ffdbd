// Updates in a simulated cluster.
#include <map>
#include <set>

#include <doctest/doctest.h>

#include "tests/sim/cluster.h"

namespace gyre::sim {
namespace {

using Verb = Step::Verb;

const std::vector<StepResult>& results_in(const Reply& reply) {
  return std::get<Updated>(reply.result).results;
}

Reply read_key(Cluster& cluster, const std::string& key) { return cluster.call(cluster[0], {Get{key}}); }

// Eight clients each send so many requests, one after another, while frames are lost and peers are killed.
void contend(Cluster& cluster, int rounds, const std::function<Request(int turn)>& request,
             const std::function<void(int turn, const Reply&)>& answered) {
  cluster.network.weather = {.loss = 0.02, .repeats = 0.02, .stragglers = 0.02, .longest_delay = 200ms};
  int running = 8;
  int turns = 0;
  std::function<void(int)> next = [&](int left) {
    if (left == 0) {
      --running;
      return;
    }
    const int turn = turns++;
    const std::vector<Machine*> up = cluster.running();
    cluster.random.pick(up)->submit(request(turn), [&, turn, left](Reply&& reply) {
      answered(turn, reply);
      cluster.scheduler.after(cluster.random.between(0ms, 50ms), [&next, left] { next(left - 1); });
    });
  };
  for (int client = 0; client < 8; ++client) next(rounds);
  while (running > 0) {
    Machine& victim = cluster.random.pick(cluster.machines);
    cluster.scheduler.run_for(cluster.random.between(100ms, 1s));
    victim.kill();
    cluster.scheduler.run_for(cluster.random.between(100ms, 1s));
    victim.start();
  }
  cluster.heal();
  REQUIRE(cluster.settle());
}

TEST_CASE("the steps of an update see each other, and take effect as one version") {
  Cluster cluster(1);
  cluster.form(4);
  const Reply reply = cluster.call(cluster[1], {Update{"k",
                                                       {{Verb::set, "4", Step::absent},
                                                        {Verb::set, "9", Step::absent},
                                                        {Verb::append, "1"},
                                                        {Verb::add, "x"},
                                                        {.verb = Verb::add, .operand = "1", .fetch = true},
                                                        {Verb::add_fraction, "0.5"},
                                                        {.verb = Verb::expire, .ttl = 10s}}}});
  const std::vector<StepResult>& results = results_in(reply);
  CHECK(results[1].verdict == Verdict::condition_failed);
  CHECK(results[2].bytes == 2);
  CHECK(results[3].verdict == Verdict::not_a_number);
  CHECK(results[4].value == "41");
  CHECK(results[4].sum == "42");
  const Entry entry = std::get<Entry>(read_key(cluster, "k").result);
  CHECK(entry.value == "42.5");
  CHECK(entry.version.step == 1);
  CHECK(entry.expires == std::get<Updated>(reply.result).now + 10s);
  cluster.scheduler.run_for(11s);
  CHECK_FALSE(results_in(cluster.call(cluster[2], {Update{"k", {{Verb::look}}}}))[0].existed);
}

TEST_CASE("an update that changes nothing writes nothing") {
  Cluster cluster(2);
  cluster.form(3);
  cluster.call(cluster[0], {Put{"k", "v"}});
  cluster.scheduler.run_for(1s);
  int accepts = 0;
  cluster.network.drops = [&](const Packet& packet) {
    accepts += carries<Accept>(packet) ? 1 : 0;
    return false;
  };
  for (const Update& update :
       {Update{"none", {{Verb::erase}}}, Update{"none", {{.verb = Verb::expire, .ttl = 1s}}},
        Update{"none", {{Verb::set, "v"}, {Verb::erase}}}, Update{"k", {{Verb::add, "1"}}},
        Update{"k", {{Verb::set, "w", Step::absent}, {Verb::append, ""}}}}) {
    CHECK(cluster.call(cluster[1], {update}).outcome == Outcome::done);
  }
  CHECK(accepts == 0);
  cluster.call(cluster[1], {Update{"k", {{Verb::erase}}}});
  CHECK(accepts > 0);
}

TEST_CASE("an update past a limit is refused whole") {
  Cluster cluster(3);
  cluster.form(1);
  const std::string half(kMaxValueBytes / 2 + 1, 'v');
  const Step fetch{.fetch = true};
  for (const Update& update :
       {Update{"k"}, Update{"", {{}}}, Update{"k", std::vector<Step>(kMaxSteps + 1)},
        Update{"k", {{Verb::set, half}, {Verb::set, half}}}, Update{"k", {{Verb::set, half}, fetch, fetch}},
        Update{"k", {{.verb = Verb::set, .ttl = 0s}}}, Update{"k", {{Verb::set, "v", 64}}},
        Update{"k", {{.verb = Verb::set, .expires = kNeverExpires - 1s}}}}) {
    CHECK(cluster.call(cluster[0], {update}).outcome == Outcome::bad_request);
  }
  CHECK(cluster.call(cluster[0], {Put{.key = "k", .expires = kNeverExpires - 1s}}).outcome ==
        Outcome::bad_request);
  CHECK(read_key(cluster, "k").outcome == Outcome::not_found);

  CHECK(results_in(cluster.call(cluster[0], {Update{"k", {{Verb::append, half}}}}))[0].bytes == half.size());
  CHECK(results_in(cluster.call(cluster[0], {Update{"k", {{Verb::append, half}}}}))[0].verdict ==
        Verdict::too_large);
}

TEST_CASE("of deletes that race under faults, just one finds the key") {
  constexpr int kKeys = 40;
  constexpr int kRivals = 4;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed);
    cluster.form(4);
    for (int key = 0; key < kKeys; ++key)
      REQUIRE(cluster.call(cluster[0], {Put{std::to_string(key), "v"}}).error == "");
    std::vector<int> found(kKeys);
    std::vector<int> done(kKeys);
    contend(
        cluster, kKeys * kRivals / 8,
        [](int turn) { return Request{Update{std::to_string(turn / kRivals), {{Verb::erase}}}}; },
        [&](int turn, const Reply& reply) {
          if (reply.outcome != Outcome::done) return;
          ++done[turn / kRivals];
          found[turn / kRivals] += results_in(reply)[0].existed ? 1 : 0;
        });
    CHECK(std::ranges::count(done, kRivals) > kKeys / 2);
    for (int key = 0; key < kKeys; ++key) {
      CHECK(found[key] <= 1);
      if (done[key] == kRivals) CHECK(found[key] == 1);
      if (done[key] > 0) CHECK(read_key(cluster, std::to_string(key)).outcome == Outcome::not_found);
    }
  }
}

TEST_CASE("appends that race under faults each land once, where they were told") {
  const auto piece = [](int turn) { return fmt::format("<{}>", turn); };
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed);
    cluster.form(4);
    std::map<int, Reply> replies;
    contend(
        cluster, 30, [&](int turn) { return Request{Update{"log", {{Verb::append, piece(turn)}}}}; },
        [&](int turn, const Reply& reply) { replies[turn] = reply; });
    const std::string log = std::get<Entry>(read_key(cluster, "log").result).value;
    CHECK(std::ranges::count(log, '<') > 120);
    for (const auto& [turn, reply] : replies) {
      const size_t place = log.find(piece(turn));
      CHECK(place == log.rfind(piece(turn)));
      if (reply.outcome == Outcome::done) CHECK(place + piece(turn).size() == results_in(reply)[0].bytes);
      if (reply.outcome == Outcome::unavailable) CHECK(place == std::string::npos);
    }
  }
}

TEST_CASE("a rate limiter under faults gives out each count once in a window, and never loses its expiry") {
  const Update hit{"rate",
                   {{Verb::add, "1"}, {.verb = Verb::expire, .guards = Step::lasting, .ttl = 300ms}, {}}};
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed);
    cluster.form(4);
    std::map<WallTime, std::set<std::string>> windows;
    contend(
        cluster, 30, [&](int) { return Request{hit}; },
        [&](int, const Reply& reply) {
          if (reply.outcome != Outcome::done) return;
          const std::vector<StepResult>& results = results_in(reply);
          CHECK((results[0].sum == "1") == (results[1].verdict == Verdict::applied));
          CHECK(results[2].expires != kNeverExpires);
          CHECK(windows[results[2].expires].insert(results[0].sum).second);
        });
    CHECK(windows.size() > 2);
  }
}

}  // namespace
}  // namespace gyre::sim
