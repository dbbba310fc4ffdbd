// Puts the peers' reports together.
#pragma once

#include <span>

#include "gossip/report.h"
#include "ring/sizes.h"

namespace gyre {

// The reports are those of the living members.
Sizes sizes_from(const ClusterState& state, std::span<const Report* const> reports);
// The busiest first. Only tables that the state has are named.
Heat heat_from(const ClusterState& state, std::span<const Report* const> reports);

}  // namespace gyre
