// All that the HTTP door needs of a peer.
#pragma once

#include <functional>
#include <string>

#include "base/address.h"
#include "node/doors/gate.h"
#include "wire/request.h"

namespace gyre::http {

class Backend {
 public:
  virtual ~Backend() = default;

  // These three are a Pass's. `admit` presents the token, and says why it gives no rights at all.
  virtual bool needs_token() const = 0;
  virtual std::optional<Denial> admit(std::string_view token) = 0;
  virtual void submit(Request request, std::function<void(Reply&&)> reply_to) = 0;

  // These two are Peer's.
  virtual bool busy() const = 0;
  virtual bool ready() const = 0;

  // As it is advertised.
  virtual const Address& address() const = 0;
  // In Prometheus's text format.
  virtual std::string metrics() const = 0;
};

}  // namespace gyre::http
