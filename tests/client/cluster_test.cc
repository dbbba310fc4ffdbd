// The blocking client, on real peers.

#include <array>
#include <csignal>
#include <map>
#include <set>
#include <stdexcept>

#include "client/client.h"
#include "examples/blocking.cc"
#include "tests/process/harness.h"
#include "tests/process/redis.h"

namespace gyre::test {
namespace {

const RequestOptions kUnhurried{.timeout = 60s};

size_t count_done(const std::vector<Reply>& replies) {
  return static_cast<size_t>(std::ranges::count(replies, Outcome::done, &Reply::outcome));
}

// The peers that coordinated a round of requests of each kind. None if any request was forwarded.
std::set<Address> direct_coordinators(Client& client) {
  std::vector<Request> requests;
  for (const std::string& key : numbered_keys(100)) {
    for (const Action& action : {Action(Put{key, "1"}), Action(Increment{key}), Action(Get{key})})
      requests.push_back({.action = action, .timeout = 60s, .trace = true});
  }
  std::set<Address> peers;
  for (const Reply& reply : client.batch(std::move(requests))) {
    if (reply.path.empty() || reply.path.front().part != Hop::Part::coordinated) return {};
    peers.insert(reply.path.front().peer);
  }
  return peers;
}

TEST_CASE("a client that follows the ring causes no hops, before and after a peer joins") {
  Cluster cluster(4);
  Client through_one({cluster[0].address()});
  CHECK(direct_coordinators(through_one).empty());
  Client client({cluster[0].address()}, Routing::ring);
  eventually("it goes straight to all four", [&] { return direct_coordinators(client).size() == 4; });
  cluster.add();
  eventually("it goes straight to all five", [&] { return direct_coordinators(client).size() == 5; });
}

TEST_CASE("clients work through a router, and one that follows the ring goes past it") {
  Cluster cluster(3);
  const Peer& router = cluster.add({"--router"});
  eventually("the router has joined", [&] { return router.status().settled; });
  Client through({router.address()});
  CHECK(through.put("k", "v", kUnhurried).outcome == Outcome::done);
  const Reply reply = through.send({.action = Increment{"n"}, .timeout = 60s, .trace = true});
  REQUIRE(reply.outcome == Outcome::done);
  CHECK(reply.path.at(0).peer == router.address());

  Client past({router.address()}, Routing::ring);
  const std::set<Address> replicas = {cluster[0].address(), cluster[1].address(), cluster[2].address()};
  eventually("it goes straight to the replicas", [&] { return direct_coordinators(past) == replicas; });
}

TEST_CASE(
    "when the peer that a client came in by is killed or paused, no read fails and no write counts twice") {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    CAPTURE(signal);
    Cluster cluster(3, {"--evict-after", "1h"});
    Client client({cluster[0].address()}, Routing::ring);
    eventually("it knows the ring", [&] { return direct_coordinators(client).size() == 3; });

    std::array<std::map<Outcome, int64_t>, 300> counters;
    const Words keys = numbered_keys(100);
    size_t reads = 0;
    const auto round = [&](const auto& midway) {
      for (size_t index = 0; index < counters.size(); ++index) {
        if (index == counters.size() / 2) midway();
        client.submit({.action = Increment{fmt::format("c{}", index)}, .timeout = 2s},
                      [&, index](Reply&& reply) { ++counters[index][reply.outcome]; });
        client.submit(kUnhurried.request(Get{keys[index % keys.size()]}), [&](Reply&& reply) {
          CHECK_MESSAGE(reply.outcome == Outcome::done, reply.error);
          ++reads;
        });
      }
      client.wait();
    };
    round([&] { cluster[0].job().child.signal(signal); });
    CHECK(reads == counters.size());
    eventually("all writes succeed again", [&] {
      const auto before = counters;
      round([] {});
      return std::ranges::equal(before, counters,
                                [](auto then, auto now) { return now[Outcome::done] > then[Outcome::done]; });
    });

    if (signal == SIGSTOP) {
      cluster[0].job().child.signal(SIGCONT);
      cluster.settle();
    }
    for (size_t index = 0; index < counters.size(); ++index) {
      const int64_t sum =
          std::stoll(std::get<Entry>(client.get(fmt::format("c{}", index), kUnhurried).result).value);
      CHECK(sum >= counters[index][Outcome::done]);
      CHECK(sum <= counters[index][Outcome::done] + counters[index][Outcome::unknown]);
    }
  }
}

TEST_CASE("the blocking calls do what they say") {
  Cluster cluster(3);
  CHECK(greet({cluster[0].address()}) == "hello");
  CHECK_THROWS_AS(Client({"no address"}), std::invalid_argument);
  Client client({cluster[0].address()}, Routing::ring);

  INFO("a batch has a reply for each request, and keeps the order of those for one key");
  std::vector<Request> requests(20, kUnhurried.request(Increment{"n"}));
  for (const Action& action : {Action(Get{""}), Action(Delete{"n"}), Action(Get{"n"})})
    requests.push_back(kUnhurried.request(action));
  const std::vector<Reply> replies = client.batch(requests);
  REQUIRE(replies.size() == 23);
  for (int count = 0; count < 20; ++count)
    CHECK(entry_in(replies[count])->value == std::to_string(count + 1));
  CHECK(replies[20].outcome == Outcome::bad_request);
  CHECK(replies[22].outcome == Outcome::not_found);
  CHECK(client.batch({}).empty());

  const std::string large(kMaxValueBytes, 'x');
  CHECK(client.put("large", large, kUnhurried).outcome == Outcome::done);
  CHECK((std::get<Entry>(client.get("large", kUnhurried).result).value == large));
  CHECK(client.erase("large", kUnhurried).outcome == Outcome::done);
  CHECK(std::get<Entry>(client.increment("n", -5, kUnhurried).result).value == "-5");
}

TEST_CASE("a stream of puts can be paged through and added up, and a callback may throw or call the client") {
  constexpr size_t kCount = 2500;
  Cluster cluster(1);
  Client client({cluster[0].address()}, Routing::ring);
  size_t stored = 0;
  for (size_t number = 1; number <= kCount; ++number) {
    client.submit(kUnhurried.request(Put{fmt::format("k{}", number), fmt::format(R"({{"n":{}}})", number)}),
                  [&](Reply&& reply) { stored += reply.outcome == Outcome::done ? 1 : 0; });
    REQUIRE(number - stored <= 1024);
  }
  client.wait();
  CHECK(stored == kCount);

  std::set<std::string> keys;
  const auto collect = [&](Entry&& entry) { return keys.insert(std::move(entry.key)).second; };
  CHECK(client.scan({.limit = 300}, collect, kUnhurried).outcome == Outcome::done);
  CHECK(keys.size() == 300);
  keys.clear();
  CHECK(client.scan({}, collect, kUnhurried).outcome == Outcome::done);
  CHECK(keys.size() == kCount);
  for (const char* dots : {".", ".."}) CHECK_MENTIONS(client.send({CreateTable{}, dots}).error, "no URL");
  CHECK(client.scan({}, collect, {.table = "missing"}).outcome == Outcome::bad_request);

  const Reply sum = client.aggregate({.fields = {"n"}}, kUnhurried);
  const Group& all = std::get<Subtotals>(sum.result).totals.groups.at(term_of(Tag::null));
  CHECK(all.count == kCount);
  CHECK(all.measures.at(0).sum_json() == std::to_string(kCount * (kCount + 1) / 2));

  std::vector<Reply> erased;
  const auto erase_ten = [&](Entry&& entry) {
    erased.push_back(client.erase(entry.key, kUnhurried));
    return erased.size() < 10;
  };
  client.scan({}, erase_ten, kUnhurried);
  CHECK(count_done(erased) == 10);

  size_t asked = 0;
  size_t depth = 0;
  const std::function<void()> ask = [&] {
    client.submit(kUnhurried.request(Get{std::to_string(++asked)}), [&](Reply&&) {
      REQUIRE(++depth == 1);
      if (asked < kCount) ask();
      --depth;
    });
  };
  for (int count = 0; count < 300; ++count) ask();
  client.wait();
  CHECK(asked >= kCount);

  client.submit({Get{"k1"}}, [](Reply&&) { throw std::range_error("the user's own"); });
  CHECK_THROWS_AS(client.put("after", "v", kUnhurried), std::range_error);
  CHECK(client.get("after", kUnhurried).outcome == Outcome::done);
}

}  // namespace
}  // namespace gyre::test
