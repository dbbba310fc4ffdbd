#pragma once

#include <cstdint>
#include <optional>

#include <kj/io.h>

namespace gyre::cli {

// A loopback port that is bound but not listened on. A peer can still take it, and while none has, the
// kernel refuses connections to it and gives it to nobody who asks for any free port.
class Port {
 public:
  // Nothing if it is in use. Zero asks for any free port.
  static std::optional<Port> reserve(uint16_t number = 0);

  uint16_t number() const { return number_; }
  int socket() const { return socket_.get(); }

 private:
  kj::AutoCloseFd socket_;
  uint16_t number_ = 0;
};

}  // namespace gyre::cli
