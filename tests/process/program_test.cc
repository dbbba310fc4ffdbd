// Starting up, usage, and what the CLI says when no peer answers properly.

#include "cli/session.h"
#include "tests/process/harness.h"
#include "tests/process/socket.h"
#include "wire/framing.h"

namespace gyre::test {
namespace {

// Welcomes one client, takes its request, and hangs up.
void swallow_request(const cli::Port& port) {
  const Socket socket = Socket::accept(port);
  CHECK(socket.receive(kClientGreeting.size()) == kClientGreeting);
  socket.send(kWelcome);
  socket.receive(load_big<uint32_t>(socket.receive(kFrameHeaderBytes).data()));
}

TEST_CASE("help and the version succeed, and bad usage exits with 2 and names its cause") {
  Cluster cluster(0);
  cluster.environment.push_back("GYRE_NODE=" + cluster.reserve().address());
  CHECK(cluster.run({"--version"}).out == "gyre " GYRE_VERSION "\n");
  CHECK_MENTIONS(cluster.run({"--help"}).out, "locate");
  CHECK_MENTIONS(cluster.run({"put", "--help"}).out, "--consistency");

  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "command"},
      {{"fetch"}, "fetch"},
      {{"get"}, "KEY"},
      {{"get", "k", "--bogus"}, "--bogus"},
      {{"get", "k", "--node", "70000"}, "--node"},
      {{"get", "k", "--timeout", "5"}, "--timeout"},
      {{"get", "k", "--consistency", "two"}, "--consistency"},
      {{"scan", "--limit", "-1"}, "--limit"},
      {{"put", "k", "v", "--ttl", "0s"}, "--ttl"},
      {{"put", "k", "v", "--if-version", "7"}, "--if-version"},
      {{"put", "k", "v", "--if-version", "1-1-1-0", "--if-absent"}, "--if-absent"},
      {{"incr", "k", "1.5"}, "BY"},
      {{"table"}, "gyre table --help"},
      {{"table", "create"}, "gyre table create --help"},
      {{"table", "create", "t", "--conflicts", "merge"}, "--conflicts"},
      {{"locate", ""}, "key"},
      {{"pin", "k"}, "--to"},
      {{"unpin"}, "KEY"},
      {{"spread", "--buckets", "2"}, "give a KEY"},
      {{"spread", "k", "--buckets", "65"}, "--buckets"},
      {{"weight", "7001", "0"}, "WEIGHT"},
      {{"commit", "soon"}, "PLAN"},
      {{"watch"}, "terminal"}};
  for (const auto& [words, cause] : mistakes) {
    const Ran ran = cluster.run(words);
    CHECK(ran.code == 2);
    CHECK(ran.out.empty());
    CHECK_MENTIONS(ran.err, cause);
  }
}

TEST_CASE("a peer takes flags over variables, and variables over its file") {
  Cluster cluster(0);
  cluster.write("peer.toml", "data = 'here'\nreplicas = 5\nevict-after = '5m'\ntransfer-rate = '5MB'\n");
  cluster.environment.insert(cluster.environment.end(), {"GYRE_REPLICAS=4", "GYRE_EVICT_AFTER=4m"});
  Peer& peer = cluster.reserve();
  peer.start({"--config", "peer.toml", "--replicas", "2"});
  cluster.settle();
  CHECK(peer.must({"settings"}) ==
        "replicas       2\nevict-after    4m\ntransfer-rate  5.00 MB a second\nrebalance      auto\n"
        "range-size     4.00 MB\n");
  CHECK(std::filesystem::exists(cluster.path() / "here"));
  CHECK_MENTIONS(peer.log(), "founded a new cluster");
}

TEST_CASE("a peer refuses to listen beyond loopback") {
  Cluster cluster(0);
  const Ran ran =
      cluster.run({"node", "--port", std::to_string(cluster.reserve().port()), "--host", "0.0.0.0"});
  CHECK(ran.code == 2);
  CHECK_MENTIONS(ran.err, "loopback");
}

TEST_CASE("a second process is refused on a directory or a port that a peer uses") {
  Cluster cluster(1, {"--data", "taken"});
  cluster[0].must({"put", "k", "v"});
  const Ran directory =
      cluster.run({"node", "--port", std::to_string(cluster.reserve().port()), "--data", "taken"});
  CHECK(directory.code != 0);
  CHECK_MENTIONS(directory.err, "taken");

  const std::string port = std::to_string(cluster[0].port());
  const Ran listener = cluster.run({"node", "--port", port, "--data", "other"});
  CHECK(listener.code != 0);
  CHECK_MENTIONS(listener.err, port);
  CHECK(cluster[0].must({"get", "k"}) == "v");
}

TEST_CASE("a write to a peer that is down or hangs is not applied, and goes to the next") {
  Cluster cluster(1);
  const Ran down = cluster.reserve().run({"put", "k", "v"});
  CHECK(down.code == 3);
  CHECK_MENTIONS(down.err, cluster[1].address());
  CHECK_MENTIONS(down.err, "gyre node");

  const auto hung = cli::Port::reserve();
  Socket::listen(*hung);
  CHECK(cluster.run({"put", "k", "v", "--timeout", "100ms", "--node", std::to_string(hung->number())}).code ==
        3);
  const std::string both = fmt::format("{},{}", hung->number(), cluster[0].port());
  CHECK(cluster.run({"put", "k", "v", "--timeout", "3s", "--node", both}).code == 0);
}

TEST_CASE("when a reply is lost, a read goes to the next peer but a write ends as unknown") {
  Cluster cluster(1);
  cluster[0].must({"put", "k", "old"});
  const auto faulty = cli::Port::reserve();
  Socket::listen(*faulty);
  const std::string both = fmt::format("{},{}", faulty->number(), cluster[0].port());

  for (Words words : {Words{"put", "k", "new"}, Words{"put", "n", "5", "--if-absent"}, Words{"incr", "n"}}) {
    words.insert(words.end(), {"--node", both});
    Job& write = cluster.start(words);
    swallow_request(*faulty);
    CHECK(write.finish().code == 4);
  }
  CHECK(cluster[0].run({"get", "n"}).code == 1);

  Job& get = cluster.start({"get", "k", "--node", both});
  swallow_request(*faulty);
  CHECK(get.finish().out == "old");
}

TEST_CASE("a server of another kind is named as such") {
  Sandbox sandbox;
  const auto stranger = cli::Port::reserve();
  Socket::listen(*stranger);
  Job& get = sandbox.start({"get", "k", "--node", std::to_string(stranger->number())});
  const Socket socket = Socket::accept(*stranger);
  socket.send("HTTP/1.1 400 Bad Request\r\n\r\n");
  CHECK(get.finish().code == 3);
  CHECK_MENTIONS(get.err(), "not a Gyre peer");
}

// In this process, because the program's usual port may belong to somebody's own peer.
TEST_CASE("with no peer named, those last seen with the usual one stand in, except for a pinned request") {
  Cluster cluster(3);
  const cli::CommonOptions options{.usual_node = cluster[0].address(),
                                   .peers_file = cluster.path() / "new/peers"};
  cli::Session first(options);
  CHECK(first.send(Put{"k", "v"}).outcome == Outcome::done);
  first.refresh_memory();

  cluster[0].kill();
  CHECK(cli::Session(options).send(Get{"k"}).outcome == Outcome::done);
  CHECK(cli::Session(options.pinned()).send(Leave{}).outcome == Outcome::unavailable);
}

}  // namespace
}  // namespace gyre::test
