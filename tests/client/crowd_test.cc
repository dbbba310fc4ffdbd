// Real peers, with their usual limits, and clients that would use up their descriptors or their memory.

#include <csignal>
#include <future>

#include <sys/resource.h>

#include "client/client.h"
#include "node/server/limits.h"
#include "tests/process/harness.h"
#include "tests/process/memory_watch.h"
#include "tests/process/redis.h"
#include "tests/process/socket.h"
#include "wire/framing.h"

namespace gyre::test {
namespace {

void check_within_budget([[maybe_unused]] const MemoryWatch& memory, [[maybe_unused]] const Budget& budget) {
#ifdef GYRE_JEMALLOC  // A sanitizer's allocator takes far more, and is not governed.
  CHECK(memory.peak_bytes() <= budget.total_bytes());
#endif
}

Socket say(const Peer& peer, std::string_view words) {
  Socket socket = Socket::connect(peer.port());
  socket.send(words);
  return socket;
}

const RequestOptions kPatient{.timeout = 60s};

TEST_CASE("with more clients than descriptors, the excess is refused, and peers and storage keep working") {
  constexpr rlim_t kDescriptors = 128;
  Cluster cluster(2, {"--evict-after", "1h"});
  const Peer& full = cluster[0];
  Client early({full.address()});
  REQUIRE(early.put("k", "v", kPatient).outcome == Outcome::done);
  const rlimit limit{kDescriptors, kDescriptors};
  REQUIRE(prlimit(full.job().child.pid(), RLIMIT_NOFILE, &limit, nullptr) == 0);

  std::vector<Socket> crowd;
  const auto fill = [&] {
    while (crowd.emplace_back(say(full, "PING\r\n")).receive(7) == "+PONG\r\n")
      REQUIRE(crowd.size() < kDescriptors);
  };
  fill();
  CHECK(crowd.size() > kDescriptors / 4);
  CHECK(say(full, "PING\r\n").receive(100) == "-ERR max number of clients reached\r\n");
  CHECK(say(full, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").receive(12) == "HTTP/1.1 503");
  const Reply refused = Client({full.address()}).put("k", "refused");
  CHECK(refused.outcome == Outcome::unavailable);
  CHECK_MENTIONS(refused.error, "as many clients");
  CHECK_MENTIONS(full.log(), "refusing new clients");

  // A new peer knows only the full one, and comes behind many callers that say nothing.
  for (size_t count = 0; count < 2 * kDescriptors; ++count) crowd.push_back(Socket::connect(full.port()));
  Peer& joiner = cluster.reserve();
  joiner.start({"--join", full.address()});
  eventually("it has joined", [&] {
    const Reply reply = early.send({Inspect{}});
    const auto* status = std::get_if<Status>(&reply.result);
    return status != nullptr && status->settled && status->state->layout.ring.holders.size() == 3;
  });

  // Enough for the log to need new files.
  const RequestOptions all{.consistency = Consistency::all, .timeout = 60s};
  for (int count = 0; count < 10; ++count)
    REQUIRE(early.put("large", std::string(kMaxValueBytes, 'x'), all).outcome == Outcome::done);
  CHECK(std::get<Entry>(early.get("k", all).result).value == "v");
  crowd.clear();
  eventually("there is room", [&] { return say(full, "PING\r\n").receive(7) == "+PONG\r\n"; });
}

TEST_CASE(
    "clients that ask for large values and never take them cost bounded memory, and others are served") {
  constexpr size_t kClients = 100;
  Cluster cluster(3, {"--evict-after", "1h"});
  const Peer& peer = cluster[0];
  Client client({peer.address()});
  const Words keys = numbered_keys(16);
  for (const std::string& key : keys)
    REQUIRE(client.put(key, std::string(kMiB, 'v'), kPatient).outcome == Outcome::done);
  cluster[2].job().child.signal(SIGSTOP);
  const MemoryWatch memory(cluster);

  std::string greed;
  for (int round = 0; round < 64; ++round) {
    for (const std::string& key : keys) greed += redis_command({"GET", key});
  }
  std::vector<Socket> deaf;
  while (deaf.size() < kClients) deaf.push_back(say(peer, greed));
  eventually("some are refused", [&] {
    REQUIRE(client.put("small", "v", kPatient).outcome == Outcome::done);
    return mentions(peer.log(), "hold most memory");
  });
  CHECK(std::get<Entry>(client.get(keys[0], kPatient).result).value.size() == kMiB);
  // They asked for 100 GiB.
  CHECK(memory.peak_bytes() < 1024 * kMiB);
  check_within_budget(memory, Budget());
}

TEST_CASE("more large values at once than the least budget holds are pushed back, and all are stored") {
  constexpr size_t kClients = 32;
  const Budget budget(Budget::kLeastBytes);
  Cluster cluster(1, {"--memory", fmt::format("{}B", budget.total_bytes())});
  const MemoryWatch memory(cluster);
  const std::string put = redis_command({"SET", "k", std::string(3 * kMiB, 'v')});
  std::vector<std::future<std::string>> replies(kClients);
  for (auto& reply : replies)
    reply = std::async(std::launch::async, [&] { return say(cluster[0], put).receive(5); });
  for (auto& reply : replies) CHECK(reply.get() == "+OK\r\n");
  check_within_budget(memory, budget);
}

TEST_CASE("on every protocol, a half-sent request gets a refusal that says why, and is not applied") {
  Cluster cluster(1);
  const Peer& peer = cluster[0];
  const Socket idle = say(peer, "PING\r\n");
  const Socket unknown = say(peer, "SET k");
  const Socket redis = say(peer, "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$5\r\nva");
  const Socket http =
      say(peer, "PUT /v1/tables/default/keys/k HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\n\r\nva");
  const Socket native = say(peer, std::string(kClientGreeting) + std::string("\0\0\1\0half", 8));
  const Socket stranger = say(
      peer, std::string(kPeerGreeting) + "data " + peer.address() + "\n" + std::string("\1\0\0\0half", 8));

  CHECK(stranger.receive(1000) == kWelcome);
  for (const Socket* socket : {&unknown, &redis, &http, &native}) {
    const std::string said = socket->receive(1000);
    CHECK_MENTIONS(said, "did not arrive in time");
  }
  idle.send("GET k\r\n");
  CHECK(idle.receive(12) == "+PONG\r\n$-1\r\n");
}

TEST_CASE("a caller that only greets in a member's name gets none of that member's traffic") {
  Cluster cluster(2, {"--evict-after", "1h"});
  std::vector<Socket> strangers;
  for (size_t index = 0; index < 2; ++index) {
    const std::string greeting = fmt::format("{}data {}\n", kPeerGreeting, cluster[1 - index].address());
    REQUIRE(strangers.emplace_back(say(cluster[index], greeting)).receive(kWelcome.size()) == kWelcome);
  }
  const RequestOptions all{.consistency = Consistency::all, .timeout = 60s};
  CHECK(Client({cluster[0].address()}).put("k", "v", all).outcome == Outcome::done);
  for (const Socket& stranger : strangers) CHECK(stranger.receive(1).empty());
}

}  // namespace
}  // namespace gyre::test
