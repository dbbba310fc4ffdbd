#include <set>

#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

// Returns how many questions and writes the peers sent each other for them.
size_t submit_at_once(Cluster& cluster, const std::vector<Request>& requests, std::vector<Reply>& replies) {
  size_t messages = 0;
  cluster.network.drops = [&](const Packet& packet) {
    messages += static_cast<size_t>(std::ranges::count_if(packet.open().messages, is_one_of<Read, Write>));
    return false;
  };
  replies.clear();
  for (const Request& request : requests)
    cluster[0].submit(request, [&](Reply&& reply) { replies.push_back(std::move(reply)); });
  REQUIRE(cluster.scheduler.run_until([&] { return replies.size() == requests.size(); }, 10s));
  cluster.network.drops = nullptr;
  return messages;
}

TEST_CASE("requests for one key that come together share their rounds, and each write has its own version") {
  Cluster cluster(1);
  cluster.form(3);
  std::vector<Request> puts(50);
  for (size_t number = 0; number < puts.size(); ++number) puts[number] = {Put{"k", std::to_string(number)}};
  std::vector<Reply> replies;
  CHECK(submit_at_once(cluster, puts, replies) == 3);
  std::vector<Stamp> versions(replies.size());
  std::ranges::transform(replies, versions.begin(),
                         [](const Reply& reply) { return std::get<Entry>(reply.result).version; });
  CHECK(std::ranges::adjacent_find(versions, std::greater_equal()) == versions.end());

  cluster.scheduler.run_for(100ms);
  CHECK(submit_at_once(cluster, std::vector<Request>(50, {Get{"k"}}), replies) == 1);
  for (const Reply& reply : replies) {
    CHECK(std::get<Entry>(reply.result).value == "49");
    CHECK(std::get<Entry>(reply.result).version == versions.back());
  }
}

TEST_CASE("a request shares no round that is on other terms, or whose questions have left") {
  Cluster cluster(1);
  cluster.form(3);
  REQUIRE(put(cluster, cluster[0], "k", "old") == Outcome::done);
  cluster.scheduler.run_for(100ms);
  std::vector<Reply> replies;
  CHECK(submit_at_once(cluster, {{Get{"k"}}, {.action = Get{"k"}, .timeout = 1s}}, replies) == 2);
  CHECK(submit_at_once(cluster, {{Get{"k"}}, {.action = Get{"k"}, .consistency = Consistency::all}},
                       replies) == 3);

  // The first get has its answers held up, and they say "old".
  std::vector<Packet> held;
  cluster.network.drops = [&](const Packet& packet) {
    if (packet.to != cluster[0].address() || packet.lane != Lane::data) return false;
    held.push_back(packet);
    return true;
  };
  std::vector<std::string> values;
  const auto note = [&](Reply&& reply) { values.push_back(std::get<Entry>(reply.result).value); };
  cluster[0].submit({Get{"k"}}, note);
  cluster.scheduler.run_for(5ms);
  REQUIRE(put(cluster, cluster[1], "k", "new") == Outcome::done);
  cluster[0].submit({Get{"k"}}, note);
  cluster.network.drops = nullptr;
  cluster[0].receive(held.at(0).from, held.at(0).frame);
  cluster.scheduler.run_for(1s);
  CHECK(values == std::vector<std::string>{"old", "new"});
}

TEST_CASE(
    "a key with a twentieth of the traffic is named, though it comes at regular places, and is then "
    "forgotten") {
  Cluster cluster(1);
  cluster.form(3);
  constexpr int kEachSecond = 4000;
  for (int number = 0; number < 4 * kEachSecond; ++number) {
    const std::string key = number % 20 == 0 ? "celebrity" : std::to_string(cluster.random.next());
    cluster[static_cast<size_t>(number / 20 % 2)].submit({Get{key}}, [](Reply&&) {});
    cluster.scheduler.run_for(Duration(1s) / kEachSecond);
  }
  const Heat heat = status(cluster, cluster[2]).heat();
  CHECK(user_key(heat.keys.at(0).position) == "celebrity");
  CHECK(heat.keys[0].reads == doctest::Approx(kEachSecond / 20.0).epsilon(0.25));
  CHECK(heat.keys[0].writes == 0);
  CHECK(heat.requests == doctest::Approx(kEachSecond).epsilon(0.05));
  CHECK_FALSE(heat.ranges.empty());
  cluster.scheduler.run_for(5s);
  CHECK(status(cluster, cluster[2]).heat().keys.empty());
}

}  // namespace
}  // namespace gyre::sim
