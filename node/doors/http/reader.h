// Takes one request apart as its bytes arrive. The parsing is Beast's, and this adds the limits that it
// lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace gyre::http {

inline constexpr size_t kMaxHeadBytes = 64 * kKiB;

// The request line, and the headers that matter.
struct Head {
  using Header = std::optional<std::string>;

  std::string method;
  std::string target;
  bool old = false;  // HTTP/1.0.
  bool keep_alive = false;
  bool expects_continue = false;
  uint64_t content_length = 0;
  Header host;
  Header authorization;
  Header origin;
  Header fetch_site;
  Header if_match;
  Header if_none_match;
};

// Its reads remove what they use from the front of `input`, and throw a Problem if it is malformed.
class Reader {
 public:
  Reader();
  ~Reader();

  // Returns whether the head is now whole.
  bool read_head(std::string_view& input);
  // Returns the next piece of the body, which lies in `input` and may be empty.
  std::string_view read_body(std::string_view& input);

  const Head& head() const;
  bool done() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

std::string_view reason_phrase(unsigned status);

}  // namespace gyre::http
