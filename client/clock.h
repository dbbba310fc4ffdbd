#pragma once

#include "base/time.h"

namespace gyre {

inline Instant steady_now() { return std::chrono::time_point_cast<Duration>(Instant::clock::now()); }

}  // namespace gyre
