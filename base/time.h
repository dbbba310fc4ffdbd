#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace gyre {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
// For timeouts. It never goes back, and means nothing to another peer.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// The time of day. It may jump and may be wrong, so nothing that is promised rests on it.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline constexpr WallTime kNeverExpires = WallTime::max();

// As stored and sent: microseconds since 1970.
inline uint64_t micros_of(WallTime time) {
  return static_cast<uint64_t>(std::max(time, WallTime()).time_since_epoch().count());
}
inline WallTime wall_time_of(uint64_t micros) { return WallTime(Duration(static_cast<int64_t>(micros))); }

inline double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace gyre
