// Bare TCP, for speaking to a peer as other programs do, and for standing in for one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kj/io.h>

#include "cli/demo/port.h"

namespace gyre::test {

// A step that fails or hangs fails the test.
class Socket {
 public:
  static Socket connect(uint16_t port);
  static void listen(const cli::Port& port);
  static Socket accept(const cli::Port& port);

  void send(std::string_view bytes) const;
  // Fewer only if the other side hangs up.
  std::string receive(size_t count) const;

 private:
  explicit Socket(int descriptor);

  kj::AutoCloseFd descriptor_;
};

}  // namespace gyre::test
