// One blocking connection to a peer, with a deadline on every step.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/address.h"
#include "base/time.h"

namespace gyre {

inline Instant steady_now() { return std::chrono::time_point_cast<Duration>(Instant::clock::now()); }

// Says what went wrong in a few words. The connection is of no use afterwards.
struct ConnectionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Connection {
 public:
  // Waits for the peer's welcome, so that no request is ever entrusted to a hung peer or to a stranger.
  Connection(const Address& address, Instant deadline);
  ~Connection();

  // Whether the peer has hung up since the last reply.
  bool closed();
  // If this throws, the peer has not got the whole frame.
  void write_frame(std::string_view frame_with_length, Instant deadline);
  // Returns the frame without its length.
  std::string read_frame(Instant deadline);

 private:
  struct Socket;
  std::unique_ptr<Socket> socket_;
};

}  // namespace gyre
