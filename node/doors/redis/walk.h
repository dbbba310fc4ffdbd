// SCAN, KEYS and DBSIZE, which go through the whole cluster's keys in the order of their tokens, a page at a
// time.
//
// Clients keep a cursor in a double, so it has only a token's first 53 bits. A SCAN therefore covers whole
// stretches of tokens that share those bits, and takes more pages if it must to get out of its first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "node/doors/redis/commands.h"

namespace gyre::redis {

class Walk {
 public:
  // Or else the text of an error.
  static std::variant<Walk, std::string> begin(const Command& command, Arguments arguments);

  Request next_request() const;
  // Takes the reply to that. Returns true if the walk is over, and has then written the command's reply.
  bool take(const Reply& reply, Writer to);
  size_t bytes() const { return keys_.size(); }

 private:
  enum class Goal : uint8_t { some_keys, all_keys, count };

  Objection read_options(Arguments options);
  bool take(const Page& page, Writer to);
  bool take(const Subtotals& part, Writer to);

  Goal goal_{};
  std::string pattern_ = "*";
  bool wants_strings_ = true;
  uint32_t limit_ = 0;
  uint64_t first_stretch_ = 0;
  std::string cursor_;
  size_t found_ = 0;
  std::string keys_;  // As they will be sent.
};

}  // namespace gyre::redis
