#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ring/ids.h"

namespace gyre {

// Orders the versions of one key: the higher stamp wins. No two writes share a stamp, and a key that
// was never written has the zero stamp.
struct Stamp {
  Epoch epoch = 0;
  uint64_t time = 0;    // The writer's clock in microseconds, raised above every version that it found.
  uint64_t origin = 0;  // Drawn anew for each write, to break ties.
  uint64_t step = 0;    // Zero in a plain write. It can place a version directly after another.

  auto operator<=>(const Stamp&) const = default;
};

// The version that users see, and back.
std::string to_string(const Stamp& stamp);
std::optional<Stamp> parse_stamp(std::string_view text);

}  // namespace gyre
