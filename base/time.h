#pragma once

#include <chrono>

namespace gyre {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
// For timeouts. It never goes back, and means nothing to another peer.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// The time of day. It may jump and may be wrong, so nothing that is promised rests on it.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace gyre
