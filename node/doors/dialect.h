#pragma once

#include <string>
#include <string_view>
#include <variant>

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

  virtual ~Dialect() = default;

  // Removes what it uses from the front of `input`.
  virtual Parsed parse(std::string_view& input) = 0;
  virtual void format(const Reply& reply, bool to_a_write, std::string& out) = 0;
};

}  // namespace gyre
