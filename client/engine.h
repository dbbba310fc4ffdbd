// A dispatcher's sockets, clock and one timer, on Asio. It has work outstanding only while the dispatcher is
// busy, so an idle client does not keep an io_context running.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "client/dispatcher.h"

namespace gyre {
class Tls;
}

namespace gyre::client {

class Engine final : public std::enable_shared_from_this<Engine>, private Wires {
 public:
  Engine(const boost::asio::any_io_executor& executor, const std::vector<Address>& peers, Routing routing,
         const Security& security);

  Dispatcher& dispatcher() { return dispatcher_; }
  // For an owner that runs the loop itself, and calls this and Dispatcher::deliver between events.
  void advance();
  // For one that does not: the engine posts those calls, now and after each event.
  void run_by_itself();

 private:
  struct Wire;
  using WirePtr = std::shared_ptr<Wire>;

  Instant now() override;
  void dial(LineId line, const Address& address) override;
  size_t write(LineId line, std::string_view bytes) override;
  bool intact(LineId line) override;
  void hang_up(LineId line) override;

  // Makes a completion handler that does nothing if the wire has been hung up.
  auto handler(const WirePtr& wire, auto on_success);
  size_t write_to_socket(const WirePtr& wire, std::string_view bytes);
  void write_sealed(const WirePtr& wire);
  void received(const WirePtr& wire, std::string_view bytes);
  void listen(const WirePtr& wire);
  void wake();

  std::shared_ptr<const Tls> tls_;  // Null for plain TCP.
  std::string opened_;
  boost::asio::steady_timer timer_;
  std::vector<WirePtr> wires_;  // By line.
  Dispatcher dispatcher_;
  Instant clock_read_at_;
  Instant now_;
  bool timer_set_ = false;
  bool by_itself_ = false;
  bool turn_posted_ = false;
};

}  // namespace gyre::client
