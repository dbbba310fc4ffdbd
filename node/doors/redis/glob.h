// Redis's patterns: * for any bytes, ? for one, [a-z] and [^a-z] for one of a class, and \ to escape.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gyre::redis {

// A match can take as many steps as the product of the two lengths.
inline constexpr size_t kMaxPatternBytes = 512;

bool matches(std::string_view pattern, std::string_view text);
// Something that all its matches start with.
std::string fixed_prefix(std::string_view pattern);

}  // namespace gyre::redis
