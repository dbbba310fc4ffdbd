#include "node/server/network.h"

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>
#include <sys/resource.h>

#include "node/server/socket.h"

namespace gyre {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = Socket::Tcp;

constexpr size_t kReservedDescriptors = 256;  // For storage, and for calling other peers.
constexpr size_t kMaxConnections = 10'000;

size_t connection_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return std::min<size_t>(limit.rlim_cur - std::min(limit.rlim_cur / 2, kReservedDescriptors),
                          kMaxConnections);
}

Tcp::endpoint loopback_endpoint(asio::io_context& io, const HostAndPort& where) {
  error_code error;
  const auto found = Tcp::resolver(io).resolve(where.host, std::to_string(where.port),
                                               Tcp::resolver::numeric_service, error);
  if (error)
    throw std::invalid_argument(
        fmt::format("cannot find the host of {}: {}", where.address(), error.message()));
  const Tcp::endpoint endpoint = *found.begin();
  if (endpoint.address().is_loopback()) return endpoint;
  throw std::invalid_argument(fmt::format(
      "will not listen on {}: Gyre's traffic is neither encrypted nor authenticated, so a peer listens "
      "only on loopback, such as 127.0.0.1 or ::1",
      where.address()));
}

}  // namespace

class Network::Loop {
 public:
  Loop(const HostAndPort& where, Duration tick_interval) : tick_interval(tick_interval) {
    const Tcp::endpoint endpoint = loopback_endpoint(io, where);
    try {
      acceptor = Tcp::acceptor(io, endpoint);
    } catch (const boost::system::system_error& failure) {
      throw std::runtime_error(fmt::format("cannot listen on {}: {}. Choose another --port", where.address(),
                                           failure.code().message()));
    }
    for (const int would_kill : {SIGPIPE, SIGXFSZ}) std::signal(would_kill, SIG_IGN);
    signals.async_wait([this](error_code error, int) { interrupted = !error; });
    sockets.read_clock();
    await_tick();
  }

  void await_tick() {
    timer.expires_after(tick_interval);
    timer.async_wait([this](error_code) {
      tick_due = true;
      if (std::exchange(accept_failed, false)) await_caller();
      await_tick();
    });
  }

  void await_caller() {
    acceptor.async_accept([this](error_code error, Tcp::socket caller) {
      // With no descriptor left, accepting fails at once. It is tried again at the next tick.
      accept_failed = error.failed();
      if (accept_failed) return;
      if (sockets.all.size() < max_connections) add(std::move(caller), greet).opened();
      await_caller();
    });
  }

  Socket& add(Tcp::socket tcp, const Begin& begin) {
    Socket& socket = **sockets.all.insert(std::make_shared<Socket>(sockets, std::move(tcp))).first;
    socket.converse(begin(socket));
    return socket;
  }

  asio::io_context io{1};
  Sockets sockets;
  Tcp::acceptor acceptor{io};
  asio::steady_timer timer{io};
  asio::signal_set signals{io, SIGINT, SIGTERM};
  const Duration tick_interval;
  const size_t max_connections = connection_limit();
  Begin greet;
  bool tick_due = false;
  bool accept_failed = false;
  bool interrupted = false;
};

Network::Network(const HostAndPort& where, Duration tick_interval)
    : loop_(std::make_unique<Loop>(where, tick_interval)) {}

Network::~Network() = default;

void Network::accept(Begin begin) {
  loop_->greet = std::move(begin);
  loop_->await_caller();
}

Connection& Network::dial(const Address& address, const Begin& begin) {
  Socket& socket = loop_->add(Tcp::socket(loop_->io), begin);
  socket.dial(parse_address(address));
  return socket;
}

void Network::post(std::function<void()> task) { asio::post(loop_->io, std::move(task)); }

bool Network::wait() {
  for (const auto& socket : loop_->sockets.to_read) socket->read();
  loop_->sockets.to_read.clear();
  loop_->io.run_one();
  loop_->io.poll();
  loop_->sockets.read_clock();
  return std::exchange(loop_->tick_due, false);
}

void Network::send() {
  // Sending can close a socket, which lists it again.
  std::vector<std::shared_ptr<Socket>>& due = loop_->sockets.to_send;
  for (size_t next = 0; next != due.size();) std::shared_ptr<Socket>(due[next++])->send();
  due.clear();
}

bool Network::resume() {
  bool any = false;
  for (std::shared_ptr<Socket>& socket : std::exchange(loop_->sockets.paused, {})) {
    if (socket->can_resume()) {
      socket->resume();
      any = true;
    } else {
      loop_->sockets.paused.push_back(std::move(socket));
    }
  }
  return any;
}

void Network::drop_all_connections() {
  for (const auto& socket : std::exchange(loop_->sockets.all, {})) socket->abandon();
}

bool Network::interrupted() const { return loop_->interrupted; }

Instant Network::now() const { return loop_->sockets.now; }

}  // namespace gyre
