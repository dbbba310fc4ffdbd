// One number stands for all that peers must have in common: their messages, and the formats that they store.
#pragma once

#include <cstdint>

namespace gyre {

// Those that a program supports. A link uses the newest that both ends have, and a cluster takes up a new one
// only when all its members have it.
struct Versions {
  uint32_t oldest = 1;
  uint32_t newest = 1;
};

}  // namespace gyre
