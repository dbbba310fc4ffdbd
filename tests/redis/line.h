// A connection to anything that speaks the Redis protocol.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/process/harness.h"
#include "tests/process/socket.h"

namespace gyre::test {

// A reply is a word for each of its parts, with the mark of its type: {"*2", "$value", ":1"}. RESP2's null is
// "nil".
class Line {
 public:
  explicit Line(uint16_t port) : socket_(Socket::connect(port)) {}

  Words call(const Words& command) const { return pipeline({command})[0]; }
  std::vector<Words> pipeline(const std::vector<Words>& commands) const;
  // All that SCAN returns with these options, sorted. It calls `between` after each page.
  Words scan(const Words& options, const std::function<void()>& between = [] {}) const;

 private:
  void read_reply(Words& parts) const;

  Socket socket_;
};

// For a Job in the sandbox, whose output and errors go to files named after the program.
cli::Launch launch_in(const Sandbox& sandbox, Words words);

}  // namespace gyre::test
