// The event loop: sockets, the clock and signals, on Asio. It knows no protocol.
//
// A turn is `wait`, and then a few rounds of `send` and `resume`.
#pragma once

#include <functional>
#include <memory>

#include "base/address.h"
#include "base/time.h"
#include "node/doors/conversation.h"
#include "node/server/limits.h"

namespace gyre {

class Network {
 public:
  using Begin = std::function<std::unique_ptr<Conversation>(Connection&)>;

  // Listens at once. Throws std::invalid_argument for a host beyond loopback.
  Network(const HostAndPort& where, Duration tick_interval, const ClientLimits& limits = {});
  ~Network();

  // Callers are held to the limits unless they prove to be peers.
  void accept(Begin begin, std::function<void(Refusal)> on_refusal);
  // Output may be given straight away. If the call fails, the conversation is told that it has closed.
  Connection& dial(const Address& address, const Begin& begin);
  // From any thread. The task runs within `wait`.
  void post(std::function<void()> task);

  // Blocks until something happens, and handles all that has. Returns whether a tick is due.
  bool wait();
  void send();
  // Offers their input again to conversations that are listening once more. Returns whether there were any.
  bool resume();
  // Conversations are destroyed without being told.
  void drop_all_connections();

  // What clients' connections hold.
  size_t client_bytes() const;
  // By SIGINT or SIGTERM.
  bool interrupted() const;
  // As of the event that is being handled.
  Instant now() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gyre
