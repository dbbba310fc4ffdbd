#include "node/doors/redis/glob.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace gyre::redis {
namespace {

// Each of these removes what it reads from the front of `pattern`.

bool class_has(std::string_view& pattern, uint8_t byte) {
  const bool negated = pattern.starts_with('^');
  if (negated) pattern.remove_prefix(1);
  bool has = false;
  while (!pattern.empty() && pattern[0] != ']') {
    const bool escaped = pattern[0] == '\\' && pattern.size() >= 2;
    const bool range = !escaped && pattern.size() >= 3 && pattern[1] == '-';
    if (escaped) pattern.remove_prefix(1);
    const auto first = static_cast<uint8_t>(pattern[0]);
    const auto last = static_cast<uint8_t>(pattern[range ? 2 : 0]);
    has = has || (byte >= std::min(first, last) && byte <= std::max(first, last));
    pattern.remove_prefix(range ? 3 : 1);
  }
  if (!pattern.empty()) pattern.remove_prefix(1);
  return has != negated;
}

bool element_matches(std::string_view& pattern, char byte) {
  const bool escaped = pattern[0] == '\\' && pattern.size() >= 2;
  const char element = pattern[escaped ? 1 : 0];
  pattern.remove_prefix(escaped ? 2 : 1);
  if (!escaped && element == '[') return class_has(pattern, static_cast<uint8_t>(byte));
  return element == byte || (!escaped && element == '?');
}

}  // namespace

// Only the latest star ever needs to take more.
bool matches(std::string_view pattern, std::string_view text) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      after_star = {pattern, text};
    } else if (!pattern.empty() && element_matches(pattern, text[0])) {
      text.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      pattern = after_star->first;
      text = after_star->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

std::string fixed_prefix(std::string_view pattern) {
  return std::string(pattern.substr(0, pattern.find_first_of("*?[\\")));
}

}  // namespace gyre::redis
