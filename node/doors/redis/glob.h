// Redis's patterns: * for any bytes, ? for one, [a-z] and [^a-z] for one of a class, and \ to escape.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <string>
#include <string_view>

namespace gyre::redis {

inline constexpr size_t kMaxPatternBytes = 512;

// It follows all the ways to match at once, so a match takes one step for each byte of the text.
class Pattern {
 public:
  // Of at most kMaxPatternBytes.
  explicit Pattern(std::string_view pattern);

  bool matches(std::string_view text) const;

 private:
  // A bit for each element other than a star, and one for the end.
  using Places = std::bitset<kMaxPatternBytes + 1>;

  void take_class(std::string_view& pattern);

  std::array<Places, 256> taking_;  // For each byte.
  Places taking_any_;
  Places after_star_;
  size_t end_ = 0;
};

// Something that all its matches start with.
std::string fixed_prefix(std::string_view pattern);

}  // namespace gyre::redis
