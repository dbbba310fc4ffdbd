#pragma once

#include <cstdint>
#include <vector>

#include "ring/ring.h"

namespace gyre {

// The ring that `holders` should have next, with `replicas` copies of each key: each holder's share is as
// near to its weight as the zones allow, and as little data as possible has to move from `from`.
//
// `holders` is not empty, and may add and omit any number of peers. `from` may have no holders, which founds
// a ring. The result depends on the arguments alone.
Ring plan_ring(const Ring& from, std::vector<Holder> holders, uint32_t replicas);

}  // namespace gyre
