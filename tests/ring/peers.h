#pragma once

#include "ring/ids.h"

namespace gyre {

inline constexpr PeerId kA{10}, kB{20}, kC{30}, kD{40};

}  // namespace gyre
