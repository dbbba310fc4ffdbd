// Bare TCP, for speaking to a peer as other programs do, and for standing in for one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kj/io.h>

#include "cli/demo/port.h"

namespace gyre::test {

// The lines with which a plain connection of the first protocol version opens.
inline constexpr std::string_view kClientGreeting = "GYRE/1 client\n";
inline constexpr std::string_view kPeerGreeting = "GYRE/1 peer ";
inline constexpr std::string_view kWelcome = "GYRE/1 ok\n";

// A step that fails or hangs fails the test.
class Socket {
 public:
  static Socket connect(uint16_t port);
  static void listen(const cli::Port& port);
  static Socket accept(const cli::Port& port);

  void send(std::string_view bytes) const;
  // Fewer only if the other side hangs up.
  std::string receive(size_t count) const;
  // At least one byte, unless the other side hangs up.
  std::string receive_some() const;

 private:
  explicit Socket(int descriptor);

  kj::AutoCloseFd descriptor_;
};

}  // namespace gyre::test
