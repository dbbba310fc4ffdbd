// Cuts the bytes from a Redis client into commands, which are arrays of bulk strings or lines of words.
// It finds the same commands however the bytes arrive, and never holds more than one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/request.h"

namespace gyre {

inline constexpr size_t kMaxLineBytes = 64 * kKiB;

// A web page can make a browser send a request to any port, with a body of its choice. So a line like
// this must end the connection before the body is taken for commands.
bool looks_like_http(std::string_view line);

namespace redis {

inline constexpr size_t kMaxCommandBytes = kMaxValueBytes + 64 * kKiB;

class Reader {
 public:
  enum class Found : uint8_t {
    nothing_yet,
    command,
    oversized,  // It has been skipped, and more may follow.
    nonsense,   // Nothing that follows can be trusted.
  };

  // Removes what it uses from the front of `input`, and forgets the command that it found before.
  Found read(std::string_view& input);
  // Of the command: at least one. They may be moved from.
  std::vector<std::string>& words() { return words_; }
  // What was wrong with the nonsense.
  std::string_view complaint() const { return complaint_; }

  bool within_command() const { return words_left_ > 0; }
  size_t held_bytes() const { return held_bytes_; }

 private:
  // Each of these returns nothing if reading should go on.
  std::optional<Found> begin_command(std::string_view line);
  std::optional<Found> begin_word(std::string_view line);
  std::optional<Found> continue_word(std::string_view& input);
  Found complain(std::string_view complaint);
  void forget_words();

  std::vector<std::string> words_;
  int64_t words_left_ = 0;
  std::optional<size_t> bytes_left_;  // Of the word being read, before its CR LF.
  size_t held_bytes_ = 0;
  bool skipping_ = false;
  std::string_view complaint_;
};

// Whether a client's word is this one, in any letter case.
bool is(std::string_view word, std::string_view lower_case);

}  // namespace redis
}  // namespace gyre
