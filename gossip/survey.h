// Puts the peers' reports together.
#pragma once

#include <span>
#include <vector>

#include "gossip/liveness.h"
#include "gossip/report.h"
#include "ring/sizes.h"

namespace gyre {

// Of peers that each have a `liveness` and a `report`.
std::vector<const Report*> reports_of_living(const auto& peers) {
  std::vector<const Report*> reports;
  for (const auto& peer : peers) {
    if (peer.liveness != Liveness::dead) reports.push_back(&peer.report);
  }
  return reports;
}

// The reports are those of the living members.
Sizes sizes_from(const ClusterState& state, std::span<const Report* const> reports);
// The busiest first. Only tables that the state has are named.
Heat heat_from(const ClusterState& state, std::span<const Report* const> reports);

}  // namespace gyre
