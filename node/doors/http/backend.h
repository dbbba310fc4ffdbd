// All that the HTTP door needs of a peer.
#pragma once

#include <functional>
#include <string>

#include "base/address.h"
#include "wire/request.h"

namespace gyre::http {

class Backend {
 public:
  virtual ~Backend() = default;

  // These three are Peer's.
  virtual void submit(Request request, std::function<void(Reply&&)> reply_to) = 0;
  virtual bool busy() const = 0;
  virtual bool ready() const = 0;

  // As it is advertised.
  virtual const Address& address() const = 0;
  // In Prometheus's text format.
  virtual std::string metrics() const = 0;
};

}  // namespace gyre::http
