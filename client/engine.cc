#include "client/engine.h"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>

#include "base/text.h"
#include "client/clock.h"
#include "security/channel.h"
#include "security/secrets.h"
#include "security/token.h"

namespace gyre::client {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

namespace {

std::shared_ptr<const Tls> tls_for(const Security& security) {
  if (!security.token.empty() && !is_token(security.token))
    throw std::invalid_argument("the token is not one that `gyre keygen` or `gyre token create` made");
  if (security.ca_file.empty()) {
    if (security.token.empty()) return nullptr;
    throw std::invalid_argument("a token is sent only through TLS, so give the cluster's CA file too (--ca)");
  }
  const std::string authorities = read_small_file(security.ca_file);
  try {
    return Tls::for_client(authorities);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(printable(security.ca_file) + ": " + fault.what());
  }
}

}  // namespace

struct Engine::Wire {
  Wire(const asio::any_io_executor& executor, LineId line)
      : line(line), resolver(executor), socket(executor) {}

  const LineId line;
  tcp::resolver resolver;
  tcp::socket socket;
  std::optional<Channel> channel;
  bool reading = false;
  bool awaiting_room = false;
  std::array<char, 64 * kKiB> input;
};

Engine::Engine(const asio::any_io_executor& executor, const std::vector<Address>& peers, Routing routing,
               const Security& security)
    : tls_(tls_for(security)),
      timer_(executor),
      dispatcher_(*this, peers, routing, security.token),
      clock_read_at_(steady_now()) {}

// While it is busy the timer comes often, so a long gap is time in which this client was not being run. That
// is not held against any peer.
Instant Engine::now() {
  constexpr Duration kLongestGap = 8 * Dispatcher::kCheckInterval;
  const Instant before = std::exchange(clock_read_at_, steady_now());
  const Duration gap = clock_read_at_ - before;
  return now_ += gap > kLongestGap && dispatcher_.busy() ? kLongestGap : gap;
}

void Engine::advance() {
  dispatcher_.advance();
  if (timer_set_ || !dispatcher_.busy()) return;
  timer_set_ = true;
  timer_.expires_after(Dispatcher::kCheckInterval);
  timer_.async_wait([self = shared_from_this()](error_code) {
    self->timer_set_ = false;
    self->wake();
  });
}

void Engine::run_by_itself() {
  by_itself_ = true;
  wake();
}

void Engine::wake() {
  if (!by_itself_ || std::exchange(turn_posted_, true)) return;
  asio::post(timer_.get_executor(), [this, self = shared_from_this()] {
    // If the user's code throws, another turn delivers the rest.
    try {
      while (dispatcher_.deliver()) continue;
    } catch (...) {
      turn_posted_ = false;
      wake();
      throw;
    }
    turn_posted_ = false;
    advance();
    if (dispatcher_.has_replies()) wake();
  });
}

auto Engine::handler(const WirePtr& wire, auto on_success) {
  return [this, self = shared_from_this(), wire, on_success](error_code error,
                                                             const auto&... result) -> void {
    if (wires_[wire->line] != wire) return;
    if (error) {
      dispatcher_.on_failure(wire->line, error == asio::error::eof ? "connection closed" : error.message());
    } else {
      on_success(wire, result...);
    }
    wake();
  };
}

void Engine::dial(LineId line, const Address& address) {
  const auto connected = [this](const WirePtr& wire, const tcp::endpoint&) {
    error_code error;
    if (wire->socket.set_option(tcp::no_delay(true), error) || wire->socket.non_blocking(true, error))
      return dispatcher_.on_failure(wire->line, error.message());
    dispatcher_.on_connected(wire->line);
  };
  const auto resolved = [this, connected](const WirePtr& wire, const tcp::resolver::results_type& found) {
    asio::async_connect(wire->socket, found, handler(wire, connected));
  };
  wires_.resize(std::max(wires_.size(), line + 1));
  const WirePtr& wire = wires_[line] = std::make_shared<Wire>(timer_.get_executor(), line);
  const HostAndPort where = parse_address(address);
  if (tls_) wire->channel.emplace(tls_, where.host);
  wire->resolver.async_resolve(where.host, std::to_string(where.port), tcp::resolver::numeric_service,
                               handler(wire, resolved));
}

// What has been sealed counts as written, since the rest of it follows unless the line is hung up.
size_t Engine::write(LineId line, std::string_view bytes) {
  const WirePtr& wire = wires_[line];
  size_t taken = 0;
  if (!wire->channel) {
    taken = write_to_socket(wire, bytes);
  } else {
    size_t sealed = 0;
    do {
      sealed = wire->channel->seal(bytes.substr(taken));
      taken += sealed;
      write_sealed(wire);
    } while (sealed > 0 && !wire->awaiting_room);
  }
  listen(wire);
  return taken;
}

void Engine::write_sealed(const WirePtr& wire) {
  if (wire->channel && !wire->channel->unsent().empty())
    wire->channel->sent(write_to_socket(wire, wire->channel->unsent()));
}

// A failure is left for the read to find, after any replies that came before it.
size_t Engine::write_to_socket(const WirePtr& wire, std::string_view bytes) {
  if (wire->awaiting_room) return 0;
  error_code error;
  const size_t written = wire->socket.write_some(asio::buffer(bytes), error);
  if (written < bytes.size() && (!error || error == asio::error::would_block)) {
    wire->awaiting_room = true;
    wire->socket.async_wait(tcp::socket::wait_write, handler(wire, [this](const WirePtr& wire) {
                              wire->awaiting_room = false;
                              write_sealed(wire);
                            }));
  }
  return written;
}

void Engine::listen(const WirePtr& wire) {
  if (!dispatcher_.expects_input(wire->line) || std::exchange(wire->reading, true)) return;
  wire->socket.async_read_some(asio::buffer(wire->input),
                               handler(wire, [this](const WirePtr& wire, size_t bytes) {
                                 wire->reading = false;
                                 received(wire, {wire->input.data(), bytes});
                                 listen(wire);
                               }));
}

void Engine::received(const WirePtr& wire, std::string_view bytes) {
  if (!wire->channel) return dispatcher_.on_input(wire->line, bytes);
  const bool was_established = wire->channel->established();
  opened_.clear();
  const std::optional<std::string> fault = wire->channel->open(bytes, opened_);
  // The end of a handshake goes out with the greeting.
  if (fault || !wire->channel->established()) write_sealed(wire);
  if (fault)
    return was_established ? dispatcher_.on_failure(wire->line, *fault)
                           : dispatcher_.on_mistrust(wire->line, *fault);
  dispatcher_.on_input(wire->line, opened_);
}

// A peer speaks unasked only as it hangs up, so anything to read is the end.
bool Engine::intact(LineId line) {
  error_code error;
  wires_[line]->socket.read_some(asio::buffer(wires_[line]->input), error);
  return error == asio::error::would_block;
}

void Engine::hang_up(LineId line) {
  const WirePtr wire = std::exchange(wires_[line], nullptr);
  error_code ignored;
  std::ignore = wire->socket.close(ignored);
  wire->resolver.cancel();
}

}  // namespace gyre::client
