// Plans the tracts: where they begin and end, and, through the Dealer, who holds them.
//
// A range splits at its median past the cluster's `range-size`. A table needs only so many ranges to be dealt
// evenly, so in a large one the size grows with the table, and the cluster's state stays small.
#pragma once

#include <span>

#include "ring/cluster_state.h"
#include "ring/sizes.h"

namespace gyre {

// How much a plan does, beyond what the ring and the directory demand.
enum class Tidying : uint8_t {
  none,
  split,  // Which moves no data.
  all,    // Also merge ranges, and even out the bytes.
};

// The layout for this ring and the state's directory, with as little data moved as may be. The result depends
// on the arguments alone, and has the name of the state's layout.
Layout plan_layout(const ClusterState& state, Ring ring, const Sizes& sizes, Tidying tidying,
                   std::span<const PeerId> dead);

// For a range table that has just been made, or any table that has just been dropped.
void add_tracts(ClusterState& state, const Table& table);
void remove_tracts(ClusterState& state, TableId table);

}  // namespace gyre
