#include "node/server/network.h"

#include <algorithm>
#include <csignal>
#include <deque>
#include <stdexcept>
#include <thread>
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

// How long a caller past the limit has to say that it is a peer: when others are waiting, and at most.
constexpr Duration kLeastProbation = 50ms;
constexpr Duration kMostProbation = 1s;
constexpr Duration kStayAwake = 100us;

rlimit descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit;
}

void raise_descriptor_limit() {
  rlimit limit = descriptor_limit();
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Tcp::endpoint endpoint_for(asio::io_context& io, const HostAndPort& where, bool secured) {
  error_code error;
  const auto found = Tcp::resolver(io).resolve(where.host, std::to_string(where.port),
                                               Tcp::resolver::numeric_service, error);
  if (error)
    throw std::invalid_argument(
        fmt::format("cannot find the host of {}: {}", where.address(), error.message()));
  const Tcp::endpoint endpoint = *found.begin();
  if (secured || endpoint.address().is_loopback()) return endpoint;
  throw std::invalid_argument(fmt::format(
      "will not listen on {}: with no credentials a peer listens only on loopback, such as 127.0.0.1 or ::1. "
      "Make them with `gyre keygen FILE`, and give --credentials FILE",
      where.address()));
}

}  // namespace

Reach reach_of(const std::string& host) {
  asio::io_context io;
  error_code ignored;
  Reach reach = Reach::unknown;
  for (const auto& found : Tcp::resolver(io).resolve(host, "0", Tcp::resolver::numeric_service, ignored)) {
    const asio::ip::address address = found.endpoint().address();
    if (address.is_unspecified()) return Reach::everywhere;
    reach = std::max(reach, address.is_loopback() ? Reach::loopback : Reach::beyond);
  }
  return reach;
}

class Network::Loop {
 public:
  Loop(const HostAndPort& where, Duration tick_interval, const ClientLimits& limits,
       std::shared_ptr<const Tls> tls)
      : tick_interval(tick_interval) {
    sockets.tls = std::move(tls);
    sockets.limits = limits;
    raise_descriptor_limit();
    const Tcp::endpoint endpoint = endpoint_for(io, where, sockets.tls != nullptr);
    try {
      acceptor = Tcp::acceptor(io, endpoint);
    } catch (const boost::system::system_error& failure) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}: {}. Choose another {}", where.address(), failure.code().message(),
                      failure.code() == boost::system::errc::address_not_available ? "--host" : "--port"));
    }
    for (const int would_kill : {SIGPIPE, SIGXFSZ}) std::signal(would_kill, SIG_IGN);
    await_signal();
    sockets.read_clock();
    await_tick();
  }

  void await_signal() {
    signals.async_wait([this](error_code, int) {
      ++interruptions;
      await_signal();
    });
  }

  void await_tick() {
    timer.expires_after(tick_interval);
    timer.async_wait([this](error_code) {
      tick_due = true;
      sockets.read_clock();
      clear_lobby();
      if (std::exchange(accept_put_off, false)) await_caller();
      if (sockets.now >= next_review) review();
      await_tick();
    });
  }

  // To sleep and be woken costs both sides more than a short wait does. So while events follow closely on
  // each other, the thread stays awake for the next, and lets any other that is ready run meanwhile.
  void handle_events() {
    const auto until = std::chrono::steady_clock::now() + kStayAwake;
    for (; lively; lively = std::chrono::steady_clock::now() < until) {
      if (io.poll() > 0) return;
      std::this_thread::yield();
    }
    io.run_one();
    lively = std::chrono::steady_clock::now() < until;
    io.poll();
  }

  void await_caller() {
    acceptor.async_accept([this](error_code error, Tcp::socket caller) {
      // With no descriptor left, accepting fails at once. It is tried again at the next tick.
      accept_put_off = error.failed() || !let_in(std::move(caller));
      if (!accept_put_off) await_caller();
    });
  }

  // Returns whether there is room for another.
  bool let_in(Tcp::socket caller) {
    const Seats seats = seats_for(descriptor_limit().rlim_cur, sockets.limits);
    if (sockets.open >= seats.sockets) return true;
    std::erase_if(lobby, [](const Guest& guest) { return !guest.socket->on_probation(); });
    const bool excess = sockets.open - lobby.size() >= seats.clients;
    Socket& socket = add(std::move(caller), greet);
    if (excess) {
      socket.put_on_probation();
      sockets.read_clock();
      lobby.push_back({socket.shared_from_this(), sockets.now});
    }
    socket.opened();
    return lobby.size() < seats.lobby;
  }

  void clear_lobby() {
    const Instant came_by = sockets.now - (accept_put_off ? kLeastProbation : kMostProbation);
    for (; !lobby.empty() && lobby.front().since <= came_by; lobby.pop_front()) {
      if (lobby.front().socket->on_probation()) lobby.front().socket->dismiss(Refusal::too_many_clients);
    }
  }

  void review() {
    next_review = sockets.now + sockets.limits.review_interval;
    for (const auto& socket : sockets.all) socket->review();
    if (sockets.client_bytes > sockets.limits.crowded_bytes()) free_memory();
  }

  void free_memory() {
    std::vector<Socket*> holders;
    std::vector<Holding> holdings;
    for (const auto& socket : sockets.all) {
      holders.push_back(socket.get());
      holdings.push_back(socket->holding());
    }
    for (const size_t victim : choose_victims(holdings, sockets.client_bytes, sockets.limits))
      holders[victim]->refuse(Refusal::no_memory);
  }

  void send() {
    sockets.account_for_last_to_ask();
    // Sending can close a socket, which lists it again.
    std::vector<std::shared_ptr<Socket>>& due = sockets.to_send;
    for (size_t next = 0; next != due.size();) std::shared_ptr<Socket>(due[next++])->send();
    due.clear();
  }

  Socket& add(Tcp::socket tcp, const Begin& begin) {
    Socket& socket = **sockets.all.insert(std::make_shared<Socket>(sockets, std::move(tcp))).first;
    socket.converse(begin(socket));
    return socket;
  }

  struct Guest {
    std::shared_ptr<Socket> socket;
    Instant since;
  };

  asio::io_context io{1};
  Sockets sockets;
  Tcp::acceptor acceptor{io};
  asio::steady_timer timer{io};
  asio::steady_timer alarm{io};
  asio::signal_set signals{io, SIGINT, SIGTERM};
  const Duration tick_interval;
  std::deque<Guest> lobby;
  Instant next_review;
  Begin greet;
  bool lively = false;
  bool tick_due = false;
  bool accept_put_off = false;
  int interruptions = 0;
};

Network::Network(const HostAndPort& where, Duration tick_interval, const ClientLimits& limits,
                 std::shared_ptr<const Tls> tls)
    : loop_(std::make_unique<Loop>(where, tick_interval, limits, std::move(tls))) {}

Network::~Network() = default;

void Network::accept(Begin begin, std::function<void(Refusal)> on_refusal,
                     std::function<void(std::string_view line, bool dialled)> on_tls_fault) {
  loop_->sockets.on_tls_fault = std::move(on_tls_fault);
  loop_->sockets.on_refusal = std::move(on_refusal);
  loop_->greet = std::move(begin);
  loop_->await_caller();
}

Connection& Network::dial(const Address& address, const Begin& begin) {
  Socket& socket = loop_->add(Tcp::socket(loop_->io), begin);
  socket.dial(parse_address(address));
  return socket;
}

void Network::post(std::function<void()> task) { asio::post(loop_->io, std::move(task)); }

void Network::wake_in(Duration time) {
  loop_->alarm.expires_after(time);
  loop_->alarm.async_wait([](error_code) {});
}

bool Network::wait() {
  std::erase_if(loop_->sockets.to_read, [](const auto& socket) {
    if (socket->waits_its_turn()) return false;
    socket->read();
    return true;
  });
  loop_->handle_events();
  loop_->sockets.read_clock();
  return std::exchange(loop_->tick_due, false);
}

void Network::send() {
  loop_->send();
  if (client_bytes() <= loop_->sockets.limits.memory_bytes) return;
  loop_->free_memory();
  loop_->send();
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
  loop_->sockets.account_for_last_to_ask();
  for (const auto& socket : std::exchange(loop_->sockets.all, {})) socket->abandon();
}

void Network::wind_down() {
  loop_->sockets.winding_down = true;
  for (const auto& socket : loop_->sockets.all) socket->wind_down();
}

bool Network::has_clients() const { return std::ranges::any_of(loop_->sockets.all, &Socket::is_client); }

bool Network::is_serving() const { return std::ranges::any_of(loop_->sockets.all, &Socket::is_serving); }

size_t Network::client_bytes() const { return loop_->sockets.client_bytes; }

int Network::interruptions() const { return loop_->interruptions; }

Instant Network::now() const { return loop_->sockets.now; }

}  // namespace gyre
