// How quantities and users' bytes are spelt for people, and read back.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"

namespace gyre {

// Safe for a terminal or a log line: control characters and bytes that are not UTF-8 become escapes.
std::string printable(std::string_view bytes);

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items);

// A number and a unit: 250ms, 30s, 1.5m, 2h, 7d. Throws std::invalid_argument.
Duration parse_duration(std::string_view text);
// In the largest unit that is exact, so that parse_duration reads it back.
std::string format_duration(Duration duration);

// A number and a unit, in powers of 1,000 or 1,024: 512B, 20KB, 1.5MB, 2GiB. Throws std::invalid_argument.
uint64_t parse_bytes(std::string_view text);
// To three digits: "512 B", "20.0 KB", "1.50 MB".
std::string format_bytes(uint64_t bytes);

// A part of one as a percentage that never rounds to 0% or 100% unless it is.
std::string format_share(double share);

}  // namespace gyre
