#include "storage/stamp.h"

#include <charconv>

namespace gyre {

std::string to_string(const Stamp& stamp) {
  return fmt::format("{:x}-{:x}-{:x}-{:x}", stamp.epoch, stamp.time, stamp.origin, stamp.step);
}

std::optional<Stamp> parse_stamp(std::string_view text) {
  const char* next = text.begin();
  const auto read = [&](auto& number) {
    next = std::from_chars(next, text.end(), number, 16).ptr;
    if (next != text.end()) ++next;
  };
  Stamp stamp;
  read(stamp.epoch);
  read(stamp.time);
  read(stamp.origin);
  read(stamp.step);
  return to_string(stamp) == text ? std::optional(stamp) : std::nullopt;
}

}  // namespace gyre
