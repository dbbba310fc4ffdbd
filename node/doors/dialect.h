#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "node/doors/conversation.h"
#include "node/doors/gate.h"
#include "wire/request.h"

namespace gyre {

// Translates one client protocol to requests and from replies. It belongs to one connection.
class Dialect {
 public:
  struct NeedMore {};
  // An answer that needs nothing of the peer, such as the refusal of bad input.
  struct Remark {
    std::string bytes;
    bool hang_up = false;
  };
  using Parsed = std::variant<NeedMore, Request, Remark>;

  struct Setting {
    uint64_t connection = 0;        // No other connection to this peer has this number.
    std::function<WallTime()> now;  // By the cluster's clock.
    Pass* pass = nullptr;           // Null if the peer needs no tokens.
  };

  virtual ~Dialect() = default;

  // Comes before any other call.
  virtual void begin(const Setting&) {}
  // Removes what it uses from the front of `input`. One command may give many requests, one with each call.
  virtual Parsed parse(std::string_view& input) = 0;
  // While its next request depends on a reply that has not come, `parse` must not be called.
  virtual bool awaits_reply() const { return false; }
  // Whether a command has begun to run and is not yet answered, though all its requests so far may be.
  virtual bool mid_command() const { return false; }
  // For a peer that is stopping: the last words, if the connection may end here, with `input` unparsed.
  virtual std::optional<std::string> farewell(std::string_view input) const = 0;
  // Is given the reply to each request, in the order of the requests.
  virtual void format(Reply&& reply, std::string& out) = 0;

  // These are as in a Conversation.
  virtual size_t held_bytes() const { return 0; }
  virtual bool mid_request() const { return false; }
  virtual std::string refusal(Refusal why) const = 0;
};

}  // namespace gyre
