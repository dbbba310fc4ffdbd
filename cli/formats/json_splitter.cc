#include "cli/formats/json_splitter.h"

namespace gyre::cli {
namespace {

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

}  // namespace

std::optional<char> JsonCursor::token() {
  while (has_byte() && is_json_space(ahead_[at_])) ++at_;
  return has_byte() ? std::optional(ahead_[at_]) : std::nullopt;
}

bool JsonCursor::accept(char wanted) {
  const bool found = token() == wanted;
  at_ += found ? 1 : 0;
  return found;
}

std::optional<std::string_view> JsonCursor::value() {
  token();
  const size_t start = at_;
  size_t depth = 0;
  while (has_byte()) {
    const char c = ahead_[at_];
    const bool closes = c == '}' || c == ']';
    if (depth == 0 && (closes || c == ',' || is_json_space(c))) break;
    ++at_;
    if (c == '"' && !pass_string()) return std::nullopt;
    if (c == '{' || c == '[') ++depth;
    if (closes) --depth;
    if (depth == 0 && (closes || c == '"')) break;
  }
  if (depth > 0 || at_ == start) return std::nullopt;
  return ahead_.substr(start, at_ - start);
}

bool JsonCursor::look_further() {
  if (at_ < reach_) ahead_ = input_.peek(at_ + 1).substr(0, reach_);
  return at_ < ahead_.size();
}

bool JsonCursor::pass_string() {
  while (has_byte()) {
    const char c = ahead_[at_++];
    if (c == '"' || c == '\n') return c == '"';
    if (c == '\\' && has_byte()) ++at_;
  }
  return false;
}

std::optional<char> next_token(Input& input) {
  for (std::string_view ahead; !(ahead = input.peek(1)).empty(); input.skip(ahead.size())) {
    if (const size_t at = ahead.find_first_not_of(" \n\r\t"); at != std::string_view::npos) {
      input.skip(at);
      return ahead[at];
    }
  }
  return std::nullopt;
}

}  // namespace gyre::cli
