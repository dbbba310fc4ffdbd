#include "tests/process/switchboard.h"

#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include "base/bytes.h"
#include "base/time.h"
#include "tests/process/socket.h"

namespace gyre::test {
namespace {

namespace asio = boost::asio;
using asio::awaitable;
using asio::use_awaitable;
using asio::experimental::awaitable_operators::operator&&;  // NOLINT(misc-unused-using-decls)
using asio::ip::tcp;

tcp::endpoint loopback(uint16_t port) { return {asio::ip::address_v4::loopback(), port}; }

// The address in a peer's greeting, and nothing for a client.
Address caller_in(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  return line.starts_with(kPeerGreeting) ? Address(line.substr(line.rfind(' ') + 1)) : "";
}

}  // namespace

struct Switchboard::Loop {
  // One direction between two peers.
  struct Way {
    std::atomic<int> cuts;
    std::atomic<uint64_t> holdups;
  };

  ~Loop() { thread.stop(); }

  Way& way(const Address& from, const Address& to) {
    const std::scoped_lock lock(mutex);
    return ways[{from, to}];
  }

  awaitable<void> accept(tcp::acceptor acceptor, Address callee, uint16_t port) {
    while (true) {
      tcp::socket near = co_await acceptor.async_accept(use_awaitable);
      asio::co_spawn(thread, connect(std::move(near), callee, port), asio::detached);
    }
  }

  // An error or the end of either stream is an exception, which closes both sockets.
  awaitable<void> connect(tcp::socket near, Address callee, uint16_t port) {
    std::string opening;
    co_await asio::async_read_until(near, asio::dynamic_buffer(opening), '\n', use_awaitable);
    const Address caller = caller_in(opening);
    tcp::socket far(thread);
    co_await far.async_connect(loopback(port), use_awaitable);
    co_await (relay(near, far, way(caller, callee), !caller.empty(), opening) &&
              relay(far, near, way(callee, caller), !caller.empty(), {}));
  }

  awaitable<void> relay(tcp::socket& from, tcp::socket& to, Way& way, bool counted, std::string bytes) {
    to.set_option(tcp::no_delay(true));
    size_t size = bytes.size();
    bytes.resize(64 * kKiB);
    while (true) {
      if (size > 0 && way.cuts > 0) ++way.holdups;
      for (asio::steady_timer timer(thread); way.cuts > 0;) {
        timer.expires_after(10ms);
        co_await timer.async_wait(use_awaitable);
      }
      co_await asio::async_write(to, asio::buffer(bytes, size), use_awaitable);
      if (counted) bytes_passed += size;
      size = co_await from.async_read_some(asio::buffer(bytes), use_awaitable);
    }
  }

  std::mutex mutex;
  std::map<std::pair<Address, Address>, Way> ways;
  std::atomic<uint64_t> bytes_passed;
  asio::thread_pool thread{1};
};

Switchboard::Switchboard() : loop_(std::make_unique<Loop>()) {}

Switchboard::~Switchboard() = default;

Address Switchboard::front(uint16_t port) {
  tcp::acceptor acceptor(loop_->thread, loopback(0), /*reuse_address=*/false);
  Address address = HostAndPort{"127.0.0.1", acceptor.local_endpoint().port()}.address();
  asio::co_spawn(loop_->thread, loop_->accept(std::move(acceptor), address, port), asio::detached);
  return address;
}

void Switchboard::cut(const Address& from, const Address& to) { ++loop_->way(from, to).cuts; }

void Switchboard::mend(const Address& from, const Address& to) { --loop_->way(from, to).cuts; }

uint64_t Switchboard::bytes_passed() const { return loop_->bytes_passed; }

uint64_t Switchboard::holdups(const Address& from, const Address& to) const {
  return loop_->way(from, to).holdups;
}

}  // namespace gyre::test
