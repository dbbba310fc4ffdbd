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
#include "security/tls.h"

namespace gyre {

// Where a host's addresses lead. A wildcard such as 0.0.0.0 is `everywhere`.
enum class Reach : uint8_t { unknown, loopback, beyond, everywhere };
Reach reach_of(const std::string& host);

class Network {
 public:
  using Begin = std::function<std::unique_ptr<Conversation>(Connection&)>;

  // Listens at once. With `tls` it makes its calls with that, and takes calls with it or without. Throws
  // std::invalid_argument for a host that is unknown, or beyond loopback with no `tls`.
  Network(const HostAndPort& where, Duration tick_interval, const ClientLimits& limits = {},
          std::shared_ptr<const Tls> tls = nullptr);
  ~Network();

  // Callers are held to the limits unless they prove to be peers.
  void accept(Begin begin, std::function<void(Refusal)> on_refusal,
              std::function<void(std::string_view line, bool dialled)> on_tls_fault = {});
  // Output may be given straight away. If the call fails, the conversation is told that it has closed.
  Connection& dial(const Address& address, const Begin& begin);
  // From any thread. The task runs within `wait`.
  void post(std::function<void()> task);
  // Ends a `wait` by then. It takes the place of any earlier such call.
  void wake_in(Duration time);

  // Blocks until something happens, and handles all that has. Returns whether a tick is due.
  bool wait();
  void send();
  // Offers their input again to conversations that are listening once more. Returns whether there were any.
  bool resume();
  // Conversations are destroyed without being told.
  void drop_all_connections();

  // Has every client's conversation wind down, and those that are yet to come.
  void wind_down();
  bool has_clients() const;
  // Whether any is in the middle of a request, or has yet to be sent a reply.
  bool is_serving() const;

  // What clients' connections hold.
  size_t client_bytes() const;
  // How often SIGINT or SIGTERM has come.
  int interruptions() const;
  // As of the event that is being handled.
  Instant now() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gyre
