#include <atomic>
#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "tests/security/secured.h"

namespace gyre::test {
namespace {

// Counts, writes and reads in batches, until it is stopped.
struct Worker {
  void run(const std::stop_token& stop, Client client, const std::string& name) {
    for (; !stop.stop_requested(); ++rounds) {
      std::vector<Request> requests;
      for (int key = 0; key < 8; ++key) {
        const std::string counter = fmt::format("{}-{}", name, key);
        for (Action action :
             {Action(Increment{counter}), Action(Put{counter + "x", "v"}), Action(Get{counter})})
          requests.push_back({.action = std::move(action), .timeout = 30s});
      }
      for (const Reply& reply : client.batch(std::move(requests))) {
        const Entry* entry = entry_in(reply);
        if (entry == nullptr) {
          failures.push_back(reply.error);
        } else if (!entry->value.empty() && entry->value != std::to_string(rounds + 1)) {
          failures.push_back(fmt::format("{} counted to {} in round {}", name, entry->value, rounds + 1));
        }
      }
      if (!failures.empty()) break;
    }
    rounds = INT32_MAX;
  }

  std::atomic<int> rounds = 0;
  Words failures;
};

TEST_CASE("a rolling restart fails no request, leaves none unknown, and applies none twice") {
  SecuredCluster cluster(3);
  const Words all = {cluster[0].address(), cluster[1].address(), cluster[2].address()};
  std::array<Worker, 2> workers;
  std::vector<std::jthread> threads;
  for (const Routing routing : {Routing::given, Routing::ring}) {
    threads.emplace_back([&, routing](const std::stop_token& stop) {
      const auto index = static_cast<size_t>(routing);
      workers[index].run(stop, Client(all, routing, cluster.security), std::to_string(index));
    });
  }
  const auto await_work = [&] {
    for (const Worker& worker : workers)
      eventually("a client works", [&, before = worker.rounds.load()] {
        return worker.rounds > before || before == INT32_MAX;
      });
  };
  for (size_t index = 0; index < 3; ++index) {
    await_work();
    cluster[index].job().child.signal(SIGTERM);
    const Ran command = cluster.run(
        {"incr", "by-command", "--node", fmt::to_string(fmt::join(all, ",")), "--timeout", "30s"});
    CHECK_MESSAGE(command.out.starts_with(std::to_string(index + 1)), command.err);
    CHECK(cluster[index].job().finish().code == 0);
    CHECK_FALSE(mentions(cluster[index].log(), "unfinished"));
    await_work();
    cluster[index].start();
    cluster.settle();
  }
  threads.clear();
  for (const Worker& worker : workers)
    CHECK_MESSAGE(worker.failures.empty(), fmt::to_string(fmt::join(worker.failures, "\n")));
}

TEST_CASE(
    "a peer that is stopping finishes what it has begun, sends others away, and stops at a second signal") {
  Cluster cluster(1);
  const auto call = [&](std::string_view words) {
    Socket socket = Socket::connect(cluster[0].port());
    socket.send(words);
    return socket;
  };
  constexpr std::string_view kUpload =
      "PUT /v1/tables/default/keys/k HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: "
      "1\r\n\r\n";
  const Socket upload = call(kUpload);
  const Socket stuck = call(kUpload);
  const Socket redis = call("PING\r\n*2\r\n$4\r\nINCR\r\n");
  for (const Socket* socket : {&upload, &stuck, &redis}) socket->receive_some();

  cluster[0].job().child.signal(SIGTERM);
  eventually("it is not ready",
             [&] { return mentions(call("GET /readyz HTTP/1.0\r\n\r\n").receive(999), " 503 "); });
  CHECK(call("PING\r\n").receive(999).starts_with("-TRYAGAIN"));
  CHECK_MENTIONS(call(kUpload).receive(999), "503 Service Unavailable");
  CHECK_MENTIONS(call("GET /healthz HTTP/1.0\r\n\r\n").receive(999), "200 OK");
  upload.send("v");
  const std::string response = upload.receive(999);
  CHECK((response.starts_with("HTTP/1.1 2") && mentions(response, "Connection: close")));
  redis.send("$1\r\nn\r\n");
  CHECK(redis.receive(999) == ":1\r\n");

  cluster[0].job().child.signal(SIGTERM);
  CHECK(cluster[0].job().finish().code == 0);
  CHECK(stuck.receive(999).empty());
  CHECK_FALSE(mentions(cluster[0].log(), "unfinished"));
}

TEST_CASE("peers come back on new addresses: one alone, and all at once with a list") {
  SecuredCluster cluster(3);
  cluster[0].must({"put", "k", "v"});
  const std::string id = cluster[0].status().cluster;
  const auto move = [&](size_t from, const Peer& to) {
    cluster[from].kill();
    std::filesystem::rename(cluster[from].directory(), to.directory());
  };
  move(0, cluster.reserve());
  cluster[3].start();
  CHECK(cluster.settle().cluster == id);

  Words list;
  for (size_t from = 1; from <= 3; ++from) {
    Peer& to = cluster.reserve();
    to.host = "127.0.0.2";  // Which the certificate does not name.
    list.push_back(to.advertised = to.address());
    move(from, to);
  }
  for (size_t index = 4; index <= 6; ++index)
    cluster[index].start({"--join", fmt::to_string(fmt::join(list, ","))});
  CHECK(cluster.settle().cluster == id);
  CHECK(cluster[5].must({"get", "k", "--consistency", "all"}) == "v");
}

}  // namespace
}  // namespace gyre::test
