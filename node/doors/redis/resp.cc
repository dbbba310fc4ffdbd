#include "node/doors/redis/resp.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "base/text.h"

namespace gyre {
namespace {

using Remark = Dialect::Remark;

constexpr size_t kMaxCommandBytes = kMaxValueBytes + 64 * kKiB;
constexpr int64_t kMaxDeclaredLength = 512 * kMiB;  // As in Redis. Beyond it the input cannot be RESP.

Remark error(std::string_view text) { return {fmt::format("-ERR {}\r\n", text)}; }

Remark protocol_error(std::string_view text) {
  return {error(fmt::format("Protocol error: {}", text)).bytes, true};
}

void append_bulk(std::string& out, std::string_view bytes) {
  const fmt::format_int length(bytes.size());
  out.append(1, '$').append(length.data(), length.size()).append("\r\n").append(bytes).append("\r\n");
}

Remark bulk(std::string_view bytes) {
  Remark remark;
  append_bulk(remark.bytes, bytes);
  return remark;
}

// The number after a line's first character.
std::optional<int64_t> declared_length(std::string_view line) {
  int64_t length = 0;
  const auto [end, failure] = std::from_chars(line.begin() + 1, line.end(), length);
  if (failure != std::errc() || end != line.end() || length > kMaxDeclaredLength) return std::nullopt;
  return length;
}

bool is(std::string_view word, std::string_view capitals) {
  return std::ranges::equal(word, capitals, {},
                            [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; });
}

Dialect::Parsed interpret(std::vector<std::string>& words) {
  const std::string& name = words[0];
  const size_t arguments = words.size() - 1;
  const auto miscounted = [&] {
    return error(fmt::format("wrong number of arguments for '{}' command", name));
  };
  if (is(name, "GET")) {
    if (arguments != 1) return miscounted();
    return Request{Get{std::move(words[1])}};
  }
  if (is(name, "SET")) {
    if (arguments < 2) return miscounted();
    if (arguments > 2) return error("SET takes a key and a value, and no options");
    return Request{Put{std::move(words[1]), std::move(words[2])}};
  }
  if (is(name, "PING") && arguments == 0) return Remark{"+PONG\r\n"};
  if (is(name, "PING") || is(name, "ECHO")) return arguments == 1 ? bulk(words[1]) : miscounted();
  if (is(name, "QUIT")) return Remark{"+OK\r\n", true};
  return error(fmt::format("unknown command '{}': Gyre has GET, SET, PING, ECHO and QUIT",
                           printable(name.substr(0, 64))));
}

}  // namespace

bool looks_like_http(std::string_view line) {
  const size_t space = line.rfind(' ');
  return space != std::string_view::npos && line.substr(space).starts_with(" HTTP/");
}

Dialect::Parsed RespDialect::parse(std::string_view& input) {
  std::optional<Parsed> parsed;
  while (!parsed) {
    if (bytes_left_) {
      parsed = continue_word(input);
      continue;
    }
    const size_t newline = input.substr(0, kMaxLineBytes).find('\n');
    if (newline == std::string_view::npos) {
      if (input.size() >= kMaxLineBytes) return protocol_error("too long a line");
      return NeedMore{};
    }
    std::string_view line = input.substr(0, newline);
    input.remove_prefix(newline + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    parsed = words_left_ > 0 ? begin_word(line) : begin_command(line);
  }
  return std::move(*parsed);
}

std::optional<Dialect::Parsed> RespDialect::begin_command(std::string_view line) {
  words_.clear();
  command_bytes_ = 0;
  if (line.starts_with('*')) {
    const std::optional<int64_t> count = declared_length(line);
    if (!count) return protocol_error("invalid multibulk length");
    words_left_ = *count;
    return std::nullopt;
  }
  if (looks_like_http(line)) return protocol_error("this looks like HTTP");
  if (line.find_first_of("\"'") != std::string_view::npos) {
    return error("quotes are not supported in inline commands: send the command as an array");
  }
  boost::split(words_, line, boost::is_any_of(" \t"));
  std::erase(words_, "");
  if (words_.empty()) return std::nullopt;
  return take_command();
}

std::optional<Dialect::Parsed> RespDialect::begin_word(std::string_view line) {
  const std::optional<int64_t> length = line.starts_with('$') ? declared_length(line) : std::nullopt;
  if (!length || *length < 0) return protocol_error("invalid bulk length");
  bytes_left_ = static_cast<size_t>(*length);
  command_bytes_ += sizeof(std::string) + *bytes_left_;
  if (command_bytes_ <= kMaxCommandBytes) words_.emplace_back();
  return std::nullopt;
}

std::optional<Dialect::Parsed> RespDialect::continue_word(std::string_view& input) {
  const std::string_view bytes = input.substr(0, *bytes_left_);
  if (command_bytes_ <= kMaxCommandBytes) words_.back().append(bytes);
  input.remove_prefix(bytes.size());
  *bytes_left_ -= bytes.size();
  if (*bytes_left_ > 0 || input.size() < 2) return NeedMore{};
  if (!input.starts_with("\r\n")) return protocol_error("a bulk string is longer than it says");
  input.remove_prefix(2);
  bytes_left_.reset();
  if (--words_left_ > 0) return std::nullopt;
  return take_command();
}

Dialect::Parsed RespDialect::take_command() {
  if (command_bytes_ <= kMaxCommandBytes) return interpret(words_);
  return error(fmt::format("the command is too large: a key has at most {} bytes, and a value {} (8 MiB)",
                           kMaxKeyBytes, kMaxValueBytes));
}

void RespDialect::format(const Reply& reply, bool to_a_write, std::string& out) {
  std::string_view code = "ERR";
  switch (reply.outcome) {
    case Outcome::done:
      if (!to_a_write) return append_bulk(out, std::get<Entry>(reply.result).value);
      out += "+OK\r\n";
      return;
    case Outcome::not_found:
    case Outcome::condition_failed:
      out += "$-1\r\n";
      return;
    case Outcome::unavailable:
      code = "TRYAGAIN";
      break;
    case Outcome::unknown:
      code = "TIMEOUT";
      break;
    case Outcome::not_allowed:
      code = "NOPERM";
      break;
    case Outcome::bad_request:
    case Outcome::failed:
      break;
  }
  fmt::format_to(std::back_inserter(out), "-{} {}\r\n", code, reply.error);
}

}  // namespace gyre
