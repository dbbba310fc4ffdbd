#pragma once

#include <cstdint>

namespace gyre {

// In rising order of precedence, among rumours about one incarnation.
enum class Liveness : uint8_t { alive, suspect, dead };

}  // namespace gyre
