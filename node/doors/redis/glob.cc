#include "node/doors/redis/glob.h"

#include <algorithm>
#include <cstdint>

namespace gyre::redis {

Pattern::Pattern(std::string_view pattern) {
  while (!pattern.empty()) {
    const bool escaped = pattern[0] == '\\' && pattern.size() >= 2;
    const char element = pattern[escaped ? 1 : 0];
    pattern.remove_prefix(escaped ? 2 : 1);
    if (!escaped && element == '*') {
      after_star_.set(end_);
      continue;
    }
    if (!escaped && element == '?') {
      taking_any_.set(end_);
    } else if (!escaped && element == '[') {
      take_class(pattern);
    } else {
      taking_[static_cast<uint8_t>(element)].set(end_);
    }
    ++end_;
  }
}

void Pattern::take_class(std::string_view& pattern) {
  const bool negated = pattern.starts_with('^');
  if (negated) {
    pattern.remove_prefix(1);
    for (Places& places : taking_) places.set(end_);
  }
  while (!pattern.empty() && pattern[0] != ']') {
    const bool escaped = pattern[0] == '\\' && pattern.size() >= 2;
    const bool range = !escaped && pattern.size() >= 3 && pattern[1] == '-';
    if (escaped) pattern.remove_prefix(1);
    const auto first = static_cast<uint8_t>(pattern[0]);
    const auto last = static_cast<uint8_t>(pattern[range ? 2 : 0]);
    for (size_t byte = std::min(first, last); byte <= std::max(first, last); ++byte)
      taking_[byte].set(end_, !negated);
    pattern.remove_prefix(range ? 3 : 1);
  }
  if (!pattern.empty()) pattern.remove_prefix(1);
}

bool Pattern::matches(std::string_view text) const {
  Places reached = 1;
  for (const char byte : text) {
    if (reached.none() || (reached[end_] && after_star_[end_])) break;
    reached = (reached & (taking_[static_cast<uint8_t>(byte)] | taking_any_)) << 1 | (reached & after_star_);
  }
  return reached[end_];
}

std::string fixed_prefix(std::string_view pattern) {
  return std::string(pattern.substr(0, pattern.find_first_of("*?[\\")));
}

}  // namespace gyre::redis
