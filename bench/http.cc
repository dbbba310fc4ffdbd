// Compares HTTP with keep-alive to the Redis protocol with no pipelining, under one load from one generator.
#include <array>

#include <netinet/in.h>
#include <sys/socket.h>

#include "bench/measure.h"

namespace gyre::test {
namespace {

constexpr size_t kConnections = 50;
constexpr size_t kKeys = 10'000;
constexpr double kSeconds = 3;

struct Load {
  std::string before_key;
  std::string after_key;
  std::string reply_begins;
  std::string reply_ends;
};

std::vector<kj::AutoCloseFd> connect_to(const Peer& peer) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(peer.port()), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::vector<kj::AutoCloseFd> sockets;
  while (sockets.size() < kConnections) {
    const int made = sockets.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    REQUIRE(connect(made, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
  }
  return sockets;
}

void await_reply(int socket, const Load& load) {
  std::array<char, 1024> buffer{};
  std::string_view reply;
  while (!reply.ends_with(load.reply_ends)) {
    const ssize_t got = recv(socket, buffer.data() + reply.size(), buffer.size() - reply.size(), 0);
    REQUIRE(got > 0);
    reply = {buffer.data(), reply.size() + static_cast<size_t>(got)};
    if (reply.size() >= load.reply_begins.size() && !reply.starts_with(load.reply_begins))
      FAIL(std::string(reply));
  }
}

// Each connection has one request under way. They go through the keys in order, and through all at least once.
double requests_per_second(const Peer& peer, const Load& load) {
  const std::vector<kj::AutoCloseFd> sockets = connect_to(peer);
  const Stopwatch watch;
  size_t sent = 0;
  for (; sent < kKeys + kConnections || watch.seconds() < kSeconds; ++sent) {
    const int socket = sockets[sent % kConnections];
    if (sent >= kConnections) await_reply(socket, load);
    const std::string request = fmt::format("{}key:{:06}{}", load.before_key, sent % kKeys, load.after_key);
    REQUIRE(send(socket, request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request));
  }
  return static_cast<double>(sent - kConnections) / watch.seconds();
}

void compare(const char* title, const Peer& peer, const Load& redis, const Load& http) {
  const double redis_rate = requests_per_second(peer, redis);
  const double http_rate = requests_per_second(peer, http);
  fmt::print("  {}: {:.0f}/s in the Redis protocol, {:.0f}/s in HTTP, which is {:.0f}%\n", title, redis_rate,
             http_rate, 100 * http_rate / redis_rate);
}

TEST_CASE("http") {
  const std::string value(100, 'v');
  const std::string path = " /v1/tables/default/keys/";
  const std::string headers = " HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: bench\r\nAccept: */*\r\n";
  for (const size_t peers : {1, 3}) {
    Cluster cluster(peers);
    fmt::print("With {} peer(s), {} connections and values of 100 bytes:\n", peers, kConnections);
    compare("writes", cluster[0], {"*3\r\n$3\r\nSET\r\n$10\r\n", "\r\n$100\r\n" + value + "\r\n", "+OK", "\r\n"},
            {"PUT" + path, headers + "Content-Length: 100\r\n\r\n" + value, "HTTP/1.1 204", "\r\n\r\n"});
    compare("reads", cluster[0], {"*2\r\n$3\r\nGET\r\n$10\r\n", "\r\n", "$100", value + "\r\n"},
            {"GET" + path, headers + "\r\n", "HTTP/1.1 200", value});
  }
}

}  // namespace
}  // namespace gyre::test
