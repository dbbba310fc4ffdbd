// Compares the ways in to three peers, on one load: random gets or puts of 100-byte values. The Redis
// protocol and HTTP go through one peer, as their clients do, and both come from the same generator.
#include <algorithm>
#include <array>
#include <charconv>

#include <kj/io.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/random.h"
#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/redis.h"

namespace gyre::test {
namespace {

constexpr double kSecondsEach = 2;

struct Load {
  bool puts = false;
  size_t callers = 1;
  size_t depth = 1;  // How many requests each caller sends before it waits.
};

const Words& all_keys() {
  static const Words keys = numbered_keys(100'000);
  return keys;
}

const std::string& the_value() {
  static const std::string value(100, 'v');
  return value;
}

struct Protocol {
  void (*ask)(std::string& out, bool put, const std::string& key);
  // The size of the reply at the start of the input, once its head is there, and otherwise zero.
  size_t (*reply_size)(std::string_view input);
};

size_t number_at(std::string_view text) {
  size_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

constexpr Protocol kRedis{[](std::string& out, bool put, const std::string& key) {
                            fmt::format_to(std::back_inserter(out), "{}\r\n${}\r\n{}\r\n",
                                           put ? "*3\r\n$3\r\nSET" : "*2\r\n$3\r\nGET", key.size(), key);
                            if (put) out.append("$100\r\n").append(the_value()).append("\r\n");
                          },
                          [](std::string_view input) -> size_t {
                            const size_t end = input.find('\n');
                            if (end == std::string_view::npos) return 0;
                            if (input.starts_with("$100\r")) return end + 1 + the_value().size() + 2;
                            if (!input.starts_with("+OK")) FAIL(std::string(input.substr(0, end)));
                            return end + 1;
                          }};

constexpr Protocol kHttp{
    [](std::string& out, bool put, const std::string& key) {
      fmt::format_to(std::back_inserter(out), "{} /v1/tables/default/keys/{} HTTP/1.1\r\nHost: localhost\r\n",
                     put ? "PUT" : "GET", key);
      out.append(put ? "Content-Length: 100\r\n\r\n" : "\r\n").append(put ? the_value() : "");
    },
    [](std::string_view input) -> size_t {
      constexpr std::string_view kLength = "Content-Length: ";
      const size_t end = input.find("\r\n\r\n");
      if (end == std::string_view::npos) return 0;
      if (!input.starts_with("HTTP/1.1 20")) FAIL(std::string(input));
      const size_t length = input.find(kLength);
      return end + 4 + (length < end ? number_at(input.substr(length + kLength.size())) : 0);
    }};

kj::AutoCloseFd connect_to(const Peer& peer) {
  kj::AutoCloseFd made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(peer.port()), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  REQUIRE(connect(made, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
  REQUIRE(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
  return made;
}

// Each caller has a connection of its own.
double rate_of(const Protocol& protocol, const Peer& peer, const Load& load) {
  struct Caller {
    kj::AutoCloseFd socket;
    std::string input;
    size_t awaited = 0;
  };
  std::vector<Caller> callers(load.callers);
  std::vector<pollfd> watched;
  for (Caller& caller : callers) {
    caller.socket = connect_to(peer);
    watched.push_back({.fd = caller.socket, .events = POLLIN});
  }
  Random random(1);
  std::string output;
  std::array<char, 64 * kKiB> buffer{};
  size_t done = 0;
  const Stopwatch watch;
  while (true) {
    const bool time_is_up = watch.seconds() >= kSecondsEach;
    if (time_is_up && std::ranges::all_of(callers, std::logical_not(), &Caller::awaited)) break;
    for (Caller& caller : callers) {
      if (caller.awaited > 0 || time_is_up) continue;
      for (output.clear(); caller.awaited < load.depth; ++caller.awaited)
        protocol.ask(output, load.puts, random.pick(all_keys()));
      if (write(caller.socket, output.data(), output.size()) != std::ssize(output)) FAIL("cannot send");
    }
    if (poll(watched.data(), watched.size(), 60'000) <= 0) FAIL("no reply");
    for (size_t index = 0; index < callers.size(); ++index) {
      if (watched[index].revents == 0) continue;
      auto& [socket, input, awaited] = callers[index];
      const ssize_t got = read(socket, buffer.data(), buffer.size());
      if (got <= 0) FAIL("the peer hung up");
      std::string_view rest = input.append(buffer.data(), static_cast<size_t>(got));
      for (size_t size = 0; (size = protocol.reply_size(rest)) > 0 && size <= rest.size(); --awaited, ++done)
        rest.remove_prefix(size);
      input.erase(0, input.size() - rest.size());
    }
  }
  return static_cast<double>(done) / watch.seconds();
}

// The callers share one client, as they would in a program.
double rate_of(Routing routing, const Peer& peer, const Load& load) {
  Client client({peer.address()}, routing);
  client.send({Inspect{}});
  Random random(1);
  size_t done = 0;
  std::vector<size_t> awaited(load.callers);
  const Stopwatch watch;
  const std::function<void(size_t&)> ask = [&](size_t& left) {
    left = load.depth;
    for (size_t count = 0; count < load.depth; ++count) {
      const std::string& key = random.pick(all_keys());
      client.submit({load.puts ? Action(Put{key, the_value()}) : Get{key}}, [&](Reply&& reply) {
        if (reply.outcome != Outcome::done) FAIL(reply.error);
        ++done;
        if (--left == 0 && watch.seconds() < kSecondsEach) ask(left);
      });
    }
  };
  for (size_t& left : awaited) ask(left);
  client.wait();
  return static_cast<double>(done) / watch.seconds();
}

void fill(const Peer& peer) {
  Client client({peer.address()}, Routing::ring);
  for (const std::string& key : all_keys()) {
    client.submit({.action = Put{key, the_value()}, .timeout = 60s}, [](Reply&& reply) {
      if (reply.outcome != Outcome::done) FAIL(reply.error);
    });
  }
  client.wait();
}

void compare(const Peer& peer, Routing routing) {
  fmt::print("{:<30}{:>10}{:>10}{:>7}{:>10}{:>7}\n", "Requests a second", "Redis", "C++", "", "HTTP", "");
  for (const bool puts : {false, true}) {
    for (const Load& load : {Load{puts, 1, 1}, Load{puts, 50, 1}, Load{puts, 50, 16}}) {
      const double redis = rate_of(kRedis, peer, load);
      const double native = rate_of(routing, peer, load);
      fmt::print("{}, {:>2} callers, {:>2} at a time {:>11.0f}{:>10.0f}{:>6.2f}x", puts ? "put" : "get",
                 load.callers, load.depth, redis, native, native / redis);
      const double http = load.depth == 1 ? rate_of(kHttp, peer, load) : 0;
      fmt::print("{}\n", http > 0 ? fmt::format("{:>10.0f}{:>6.2f}x", http, http / redis) : "");
    }
  }
}

TEST_CASE("doors") {
  Cluster cluster(3);
  fill(cluster[0]);
  compare(cluster[0], Routing::ring);
}

TEST_CASE("router") {
  Cluster cluster(3);
  fill(cluster[0]);
  fmt::print("Through a router:\n");
  const Peer& router = cluster.add({"--router"});
  eventually("the router has joined", [&] { return router.status().settled; });
  compare(router, Routing::given);
}

TEST_CASE("process") {
  Cluster cluster(3);
  cluster[0].must({"put", "key", "value"});
  std::vector<double> times(200);
  for (double& time : times) {
    const Stopwatch watch;
    cli::Child get({{GYRE_PROGRAM, "get", "key", "--node", cluster[0].address()}, cluster.environment});
    siginfo_t end{};
    REQUIRE(waitid(P_PID, static_cast<id_t>(get.pid()), &end, WEXITED | WNOWAIT) == 0);
    time = 1e3 * watch.seconds();
    REQUIRE(get.exit_code() == 0);
  }
  std::ranges::sort(times);
  fmt::print("A whole `gyre get` process: {:.1f} ms at the median, and {:.1f} ms at the 99th percentile\n",
             times[times.size() / 2], times[times.size() * 99 / 100 - 1]);
}

}  // namespace
}  // namespace gyre::test
