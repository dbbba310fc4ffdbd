// Other people's programs, as they come.
#include <csignal>

#include "tests/redis/line.h"

namespace gyre::test {
namespace {

std::string output_of(Sandbox& sandbox, const std::string& script) {
  const Ran ran = sandbox.shell(script);
  CHECK_MESSAGE(ran.code == 0, script, "\n", ran.out, ran.err);
  return ran.out + ran.err;
}

TEST_CASE("Redis's own tools and its client libraries work unchanged") {
  Cluster cluster(3);
  const uint16_t port = cluster[0].port();
  const auto cli = [&](std::string_view arguments) {
    return output_of(cluster, fmt::format("redis-cli -p {} {}", port, arguments));
  };
  CHECK(cli("SET greeting 'hello there'") == "OK\n");
  CHECK(cluster[1].must({"get", "greeting"}) == "hello there");
  CHECK(cli("-3 --no-raw MGET greeting none") == "1) \"hello there\"\n2) (nil)\n");
  cluster.write("commands", "SET piped 1\r\nINCR piped\r\n");
  CHECK_MENTIONS(cli("--pipe <commands"), "errors: 0, replies: 2");
  CHECK(cli("--scan --pattern 'p*'") == "piped\n");
  CHECK_MENTIONS(cli("--bigkeys"), "2 strings with 12 bytes");

  const std::string report = output_of(
      cluster,
      fmt::format("redis-benchmark -p {} -t ping,set,get,incr,mset -n 200 -c 5 -P 4 -r 50 --csv", port));
  CHECK_MESSAGE(lines_of(report).size() == 7, report);  // A heading, six tests, and no warning.
  CHECK_MENTIONS(report, "MSET");

  const std::string clients = GYRE_SOURCE "/tests/redis/clients";
  CHECK(output_of(cluster, fmt::format("/usr/bin/python3 '{}/redis_py.py' {}", clients, port)) == "");
  CHECK(cluster[1].must({"get", "rate"}) == "2");
  cluster[1].must({"delete", "rate"});
  CHECK(output_of(cluster, fmt::format("node '{}/node_clients.js' {}", clients, port)) == "");
  CHECK(output_of(cluster, fmt::format("node '{}/express_sessions.js' {} {}", clients, port,
                                       cluster[2].port())) == "");
}

TEST_CASE("the HAProxy example survives a peer that dies, and one that hangs") {
  Cluster cluster(3);
  const cli::Port port = cli::Port::reserve().value();
  std::string config = cli::read_file(GYRE_SOURCE "/configs/haproxy.cfg");
  const auto move_port = [&](int from, uint16_t to) {
    const size_t place = config.find(fmt::format(":{}\n", from));
    REQUIRE(place != std::string::npos);
    config.replace(place + 1, 4, std::to_string(to));
  };
  move_port(6379, port.number());
  for (int peer = 0; peer < 3; ++peer) move_port(7001 + peer, cluster[peer].port());
  cluster.write("haproxy.cfg", config);
  const Job proxy{launch_in(cluster, {GYRE_SOURCE "/build/tools/haproxy", "-f", "haproxy.cfg"})};
  eventually("HAProxy listens", [&] {
    return cluster.shell(fmt::format("redis-cli -p {} PING", port.number())).out == "PONG\n";
  });

  // Connections that are open together go to different peers.
  int count = 0;
  const auto count_through_each = [&] {
    std::deque<Line> lines;
    for (int each = 0; each < 6; ++each) lines.emplace_back(port.number());
    for (const Line& line : lines) REQUIRE(line.call({"INCR", "count"})[0] == fmt::format(":{}", ++count));
  };
  const auto await_verdict = [&](const std::string& verdict) {
    eventually(verdict, [&] { return mentions(proxy.err(), verdict); });
  };
  count_through_each();

  cluster[0].kill();
  for (const int peer : {1, 2}) cluster[peer].await_death_of(cluster[0]);
  count_through_each();
  await_verdict("gyre/first is DOWN");
  cluster[0].start();
  await_verdict("gyre/first is UP");
  cluster.settle();

  // It still accepts connections, so only the check can tell. Those that it has must not hang with it.
  std::deque<Socket> open;
  for (int each = 0; each < 6; ++each) {
    open.push_back(Socket::connect(port.number()));
    open.back().send("PING\r\n");
    REQUIRE(open.back().receive(7) == "+PONG\r\n");
  }
  cluster[1].job().child.signal(SIGSTOP);
  for (const Socket& socket : open) socket.send("QUIT\r\n");
  for (const Socket& socket : open) {
    const std::string last_words = socket.receive(6);
    CHECK((last_words.empty() || last_words == "+OK\r\n"));
  }
  await_verdict("gyre/second is DOWN");
  for (const int peer : {0, 2}) cluster[peer].await_death_of(cluster[1]);
  count_through_each();
}

}  // namespace
}  // namespace gyre::test
