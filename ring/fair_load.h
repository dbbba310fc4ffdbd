#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ring/ring.h"

namespace gyre {

// For each holder, the part of all keys of which it would keep a copy in a perfect ring. That follows its
// weight, within the limits that the choice of replicas sets: a holder keeps at most one copy of a key, and a
// zone keeps at most one if there are zones enough, and otherwise at least one.
//
// A holder of weight 0 counts as absent.
std::vector<double> fair_loads(std::span<const Holder> holders, uint32_t replicas);

// Whether a load is near enough to the fair one that moving data to improve it is not worth the cost.
inline bool near_enough(double load, double fair) { return load >= 0.98 * fair && load <= 1.015 * fair; }

}  // namespace gyre
