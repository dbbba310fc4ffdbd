// The event loop on real sockets, with small limits and a toy protocol.

#include "node/server/network.h"

#include <atomic>
#include <thread>

#include "security/channel.h"
#include "security/keygen.h"
#include "tests/process/harness.h"
#include "tests/process/socket.h"

namespace gyre::test {
namespace {

// Answers a line with its length, and `big` with 16 MiB. After `peer`, it is a link. From `guest` until
// `token`, it is anonymous.
class Toy final : public Conversation {
 public:
  enum class Stage : uint8_t { greeting, client, link };

  Toy(Connection& connection, Stage stage) : connection_(connection), stage_(stage) {}

  size_t hear(std::string_view input) override {
    size_t used = 0;
    for (size_t end = 0; (end = input.find('\n', used)) != std::string_view::npos; used = end + 1) {
      const std::string_view line = input.substr(used, end - used);
      if (stage_ == Stage::greeting) {
        connection_.converse(
            std::make_unique<Toy>(connection_, line == "peer" ? Stage::link : Stage::client));
        break;
      }
      if (line == "guest" || line == "token") anonymous_ = line == "guest";
      connection_.output() += line == "big" ? std::string(16 * kMiB, 'b') : fmt::format("{};", line.size());
    }
    return used;
  }
  bool anonymous() const override { return anonymous_; }
  bool is_link() const override { return stage_ == Stage::link; }
  std::string refusal(Refusal why) const override { return std::string(explain(why)); }

 private:
  Connection& connection_;
  Stage stage_;
  bool anonymous_ = false;
};

class ToyServer {
 public:
  explicit ToyServer(const ClientLimits& limits, std::shared_ptr<const Tls> tls = nullptr)
      : network_({"127.0.0.1", port_->number()}, 5ms, limits, std::move(tls)) {
    network_.accept([](Connection& each) { return std::make_unique<Toy>(each, Toy::Stage::greeting); },
                    [this](Refusal) { ++refusals; }, [this](std::string_view, bool) { ++tls_faults; });
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        network_.wait();
        network_.send();
        bytes = network_.client_bytes();
        most_bytes = std::max(most_bytes.load(), bytes.load());
      }
    });
  }

  Socket call(std::string_view words = "") const {
    Socket socket = Socket::connect(port_->number());
    socket.send(words);
    return socket;
  }

  std::atomic<size_t> refusals = 0;
  std::atomic<size_t> tls_faults = 0;
  std::atomic<size_t> bytes = 0;
  std::atomic<size_t> most_bytes = 0;

 private:
  std::optional<cli::Port> port_ = cli::Port::reserve();
  Network network_;
  std::jthread thread_;
};

void check_answers(const Socket& socket, std::string_view words, std::string_view answer) {
  socket.send(words);
  CHECK(socket.receive(answer.size()) == answer);
}

std::string last_words(const Socket& socket) { return socket.receive(1000); }

TEST_CASE("a half-sent request is refused in time, while an idle client and a slow peer stay") {
  ToyServer server({.rest_of_request = 200ms, .review_interval = 10ms});
  const Socket idle = server.call();
  check_answers(idle, "a\n", "1;");
  const Socket link = server.call();
  check_answers(link, "peer\nhalf", "4;");
  const Socket half = server.call();
  check_answers(half, "a\nhalf", "1;");

  CHECK(last_words(half) == explain(Refusal::too_slow));
  check_answers(idle, "ab\n", "2;");
  check_answers(link, "way\n", "7;");
}

TEST_CASE("a caller that never speaks is refused, and its socket is closed even if it does not hang up") {
  ToyServer server({.first_word = 50ms, .goodbye = 50ms, .review_interval = 10ms});
  const Socket mute = server.call();
  CHECK(last_words(mute) == explain(Refusal::too_slow));
  eventually("it holds nothing", [&] { return server.bytes == 0; });
}

TEST_CASE("a caller that speaks but shows no token loses its seat, and one that has shown one keeps it") {
  ToyServer server({.first_word = 1s, .review_interval = 10ms});
  const Socket known = server.call();
  check_answers(known, "guest\ntoken\n", "5;5;");
  CHECK(last_words(server.call("guest\n")) == "5;" + std::string(explain(Refusal::no_token)));
  check_answers(known, "a\n", "1;");
}

TEST_CASE("a TLS handshake that stalls is ended in time, and one that is nonsense at once") {
  const Keys keys = generate_keys({});
  ToyServer server({.first_word = 1h, .rest_of_request = 100ms, .review_interval = 10ms},
                   Tls::for_peer(keys.credentials, ""));
  const Channel channel(Tls::for_client(keys.authority), "localhost");
  const std::string hello(channel.unsent());
  CHECK(last_words(server.call(hello.substr(0, hello.size() / 2))).empty());
  CHECK(server.call(hello).receive(kMiB).starts_with(kTlsHandshake));
  CHECK(server.refusals == 2);
  last_words(server.call(kTlsHandshake + std::string(99, 'x')));
  CHECK(server.tls_faults == 1);
  eventually("they hold nothing", [&] { return server.bytes == 0; });
}

TEST_CASE("a client that never takes its replies is cut off") {
  ToyServer server({.taking_of_replies = 100ms, .review_interval = 10ms});
  const Socket deaf = server.call("big\nbig\nbig\n");
  eventually("it is refused", [&] { return server.refusals == 1 && server.bytes == 0; });
  CHECK(deaf.receive(48 * kMiB).size() < 48 * kMiB);
}

TEST_CASE("a connection that has gone quiet gives its buffers back, and still works") {
  ToyServer server({.review_interval = 10ms});
  const Socket socket = server.call("big\n");
  CHECK(socket.receive(16 * kMiB).size() == 16 * kMiB);
  check_answers(socket, std::string(kMiB, 'x') + "\nhalf", "1048576;");
  eventually("it holds little", [&] { return server.bytes <= 8 * kKiB; });
  check_answers(socket, "way\n", "7;");
}

TEST_CASE("half-sent requests cannot take more than the budget, nor cost a peer or a small client anything") {
  constexpr size_t kBudget = 8 * kMiB;
  ToyServer server({.memory_bytes = kBudget, .rest_of_request = 1h, .goodbye = 1h, .review_interval = 10ms});
  const Socket small = server.call("a");
  const Socket link = server.call();
  check_answers(link, "peer\n", "4;");
  link.send(std::string(2 * kBudget, 'x'));

  std::vector<Socket> hogs;
  while (hogs.size() < 40) hogs.push_back(server.call(std::string(kMiB - 1, 'x')));
  eventually("most are refused", [&] { return server.refusals >= 32; });
  size_t told = 0;
  for (const Socket& hog : hogs) {
    hog.send("\n");
    const std::string answer = hog.receive(8);
    if (answer != "1048575;") CHECK(answer + last_words(hog) == explain(Refusal::no_memory));
    told += answer != "1048575;" ? 1 : 0;
  }
  CHECK(told >= 32);
  CHECK(server.most_bytes <= kBudget);
  check_answers(small, "\n", "1;");
  check_answers(link, "\n", "16777216;");
}

TEST_CASE("past the limit a client is refused and a peer is not, and a client that leaves makes room") {
  ToyServer server({.connections = 3});
  std::vector<Socket> seated;
  while (seated.size() < 3) check_answers(seated.emplace_back(server.call()), "a\n", "1;");
  CHECK(last_words(server.call("a\n")) == explain(Refusal::too_many_clients));
  CHECK(last_words(server.call()) == explain(Refusal::too_many_clients));
  check_answers(server.call("peer\n"), "a\n", "4;1;");

  seated.pop_back();
  eventually("there is room", [&] { return server.call("a\n").receive(2) == "1;"; });
}

}  // namespace
}  // namespace gyre::test
