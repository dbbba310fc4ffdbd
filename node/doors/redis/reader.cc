#include "node/doors/redis/reader.h"

#include <algorithm>
#include <charconv>

namespace gyre {

bool looks_like_http(std::string_view line) {
  const size_t space = line.rfind(' ');
  return space != std::string_view::npos && line.substr(space).starts_with(" HTTP/");
}

namespace redis {
namespace {

constexpr int64_t kMaxDeclaredLength = 512 * kMiB;  // As in Redis. Beyond it the input cannot be RESP.
constexpr size_t kKeptWords = 64;

// The number after a line's first character.
std::optional<int64_t> declared_length(std::string_view line) {
  int64_t length = 0;
  const auto [end, failure] = std::from_chars(line.begin() + 1, line.end(), length);
  if (failure != std::errc() || end != line.end() || length > kMaxDeclaredLength) return std::nullopt;
  return length;
}

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

char take_char(std::string_view& line) {
  const char first = line.front();
  line.remove_prefix(1);
  return first;
}

// What follows a backslash between double quotes.
char take_escape(std::string_view& line) {
  const char letter = take_char(line);
  uint8_t byte = 0;
  if (letter == 'x' && line.size() >= 2 &&
      std::from_chars(line.data(), line.data() + 2, byte, 16).ptr == line.data() + 2) {
    line.remove_prefix(2);
    return static_cast<char>(byte);
  }
  const size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

// A quote may open anywhere in a word, and must close at its end.
std::optional<std::string> take_word(std::string_view& line) {
  std::string word;
  char quote = 0;
  while (!line.empty() && (quote != 0 || !is_blank(line.front()))) {
    const char next = take_char(line);
    if (quote == 0 && (next == '"' || next == '\'')) {
      quote = next;
    } else if (quote != 0 && next == quote) {
      return line.empty() || is_blank(line.front()) ? std::optional(std::move(word)) : std::nullopt;
    } else if (next == '\\' && quote == '"' && !line.empty()) {
      word += take_escape(line);
    } else {
      word += next == '\\' && quote == '\'' && line.starts_with('\'') ? take_char(line) : next;
    }
  }
  return quote == 0 ? std::optional(std::move(word)) : std::nullopt;
}

}  // namespace

bool is(std::string_view word, std::string_view lower_case) {
  return std::ranges::equal(word, lower_case, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

Reader::Found Reader::read(std::string_view& input) {
  if (!within_command()) forget_words();
  std::optional<Found> found;
  while (!found) {
    if (bytes_left_) {
      found = continue_word(input);
      continue;
    }
    const size_t newline = input.substr(0, kMaxLineBytes).find('\n');
    if (newline == std::string_view::npos)
      return input.size() >= kMaxLineBytes ? complain("too long a line") : Found::nothing_yet;
    std::string_view line = input.substr(0, newline);
    input.remove_prefix(newline + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    found = within_command() ? begin_word(line) : begin_command(line);
  }
  return *found;
}

std::optional<Reader::Found> Reader::begin_command(std::string_view line) {
  skipping_ = false;
  if (line.starts_with('*')) {
    const std::optional<int64_t> count = declared_length(line);
    if (!count) return complain("invalid multibulk length");
    words_left_ = *count;
    return std::nullopt;
  }
  if (looks_like_http(line)) return complain("this looks like HTTP");
  while (!line.empty()) {
    if (is_blank(line.front())) {
      line.remove_prefix(1);
    } else if (std::optional<std::string> word = take_word(line)) {
      words_.push_back(std::move(*word));
    } else {
      return complain("unbalanced quotes in request");
    }
  }
  return words_.empty() ? std::nullopt : std::optional(Found::command);
}

std::optional<Reader::Found> Reader::begin_word(std::string_view line) {
  const std::optional<int64_t> length = line.starts_with('$') ? declared_length(line) : std::nullopt;
  if (!length || *length < 0) return complain("invalid bulk length");
  bytes_left_ = static_cast<size_t>(*length);
  skipping_ = skipping_ || held_bytes_ + sizeof(std::string) + *bytes_left_ > kMaxCommandBytes;
  if (skipping_) {
    forget_words();
  } else {
    words_.emplace_back();
    held_bytes_ += sizeof(std::string);
  }
  return std::nullopt;
}

std::optional<Reader::Found> Reader::continue_word(std::string_view& input) {
  const std::string_view bytes = input.substr(0, *bytes_left_);
  if (!skipping_) {
    words_.back().append(bytes);
    held_bytes_ += bytes.size();
  }
  input.remove_prefix(bytes.size());
  *bytes_left_ -= bytes.size();
  if (*bytes_left_ > 0 || input.size() < 2) return Found::nothing_yet;
  if (!input.starts_with("\r\n")) return complain("a bulk string is longer than it says");
  input.remove_prefix(2);
  bytes_left_.reset();
  if (--words_left_ > 0) return std::nullopt;
  return skipping_ ? Found::oversized : Found::command;
}

Reader::Found Reader::complain(std::string_view complaint) {
  complaint_ = complaint;
  return Found::nonsense;
}

void Reader::forget_words() {
  words_.clear();
  if (words_.capacity() > kKeptWords) words_.shrink_to_fit();
  held_bytes_ = 0;
}

}  // namespace redis
}  // namespace gyre
