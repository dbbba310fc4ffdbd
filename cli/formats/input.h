// A file or a pipe, read once from start to end, with as much look-ahead as its reader asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gyre::cli {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Why a file cannot be read any further.
struct BadInput : std::runtime_error {
  BadInput(uint64_t line, const std::string& cause) : std::runtime_error(cause), line(line) {}

  uint64_t line;
};

// Runs `read`, and blames the line for what it refuses with a std::invalid_argument.
auto blaming_line(uint64_t line, const auto& read) {
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    throw BadInput(line, error.what());
  }
}

// The start of a text from a file, in quotes and safe to print.
std::string excerpt(std::string_view text);
// Throws BadInput unless it is, with the line of the first bad byte. The text starts on `line`.
void require_utf8(std::string_view text, uint64_t line);
// LF, CR LF and CR each end a line.
uint64_t count_line_ends(std::string_view text);

class Input {
 public:
  // Fills the start of a buffer and returns how much, which is zero only at the end.
  using Source = std::function<size_t(char* buffer, size_t size)>;

  explicit Input(Source source, std::optional<uint64_t> size = {});
  // `-` is standard input. `on_pause` is called before a long wait for a pipe. Throws std::invalid_argument.
  static Input open(const std::string& path, const std::function<void()>& on_pause);
  static Input of(std::string_view bytes);

  // What lies ahead: at least this many bytes, or all that are left. It is valid until the next peek.
  std::string_view peek(size_t bytes) {
    if (ahead().size() < bytes) fill(bytes);
    return ahead();
  }
  // They must have been peeked at.
  void skip(size_t bytes);

  // Of the next byte, from 1.
  uint64_t line() const { return line_; }
  uint64_t offset() const { return offset_; }
  // Nothing for a pipe.
  std::optional<uint64_t> size() const { return size_; }

 private:
  std::string_view ahead() const { return std::string_view(buffer_).substr(begin_); }
  void fill(size_t bytes);

  Source source_;  // Empty once it has ended.
  std::optional<uint64_t> size_;
  std::string buffer_;
  size_t begin_ = 0;
  uint64_t offset_ = 0;
  uint64_t line_ = 1;
  bool after_return_ = false;
};

}  // namespace gyre::cli
