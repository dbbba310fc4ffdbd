// The Redis protocol: GET, SET, PING, ECHO and QUIT, as arrays or inline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "node/doors/dialect.h"

namespace gyre {

inline constexpr size_t kMaxLineBytes = 64 * kKiB;

// A web page can make a browser send a request to any port, with a body of its choice. So a line like
// this must end the connection before the body is taken for commands.
bool looks_like_http(std::string_view line);

class RespDialect final : public Dialect {
 public:
  Parsed parse(std::string_view& input) override;
  void format(const Reply& reply, bool to_a_write, std::string& out) override;

 private:
  // Each of these returns nothing if parsing should go on.
  std::optional<Parsed> begin_command(std::string_view line);
  std::optional<Parsed> begin_word(std::string_view line);
  std::optional<Parsed> continue_word(std::string_view& input);
  Parsed take_command();

  std::vector<std::string> words_;
  int64_t words_left_ = 0;
  std::optional<size_t> bytes_left_;  // Of the word being read, before its CR LF.
  size_t command_bytes_ = 0;          // Past the limit, the rest of the command is skipped.
};

}  // namespace gyre
