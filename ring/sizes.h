// How much data lies where, as the peers last measured it. Each figure is for one copy.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ring/placement.h"

namespace gyre {

struct Sizes {
  struct Extent {
    KeyRange range;
    uint64_t bytes = 0;

    bool operator==(const Extent&) const = default;
  };

  // Sorted. There is one for each tract, or one for each half if its median is known.
  std::vector<Extent> extents;
  uint64_t ring_bytes = 0;  // Of all that lies in no tract.
  bool complete = false;    // Every tract has been measured.

  // Of the extents that begin in it.
  uint64_t bytes_in(const KeyRange& range) const;
  bool operator==(const Sizes&) const = default;
};

// What going from the state's layout to another would do.
struct Forecast {
  struct Holding {
    double share = 0;  // Of all copies: by their bytes, or by the ring while there are none.
    uint64_t bytes = 0;
  };
  struct Change {
    Holding before;
    Holding after;
  };

  std::map<PeerId, Change> peers;
  uint64_t bytes_to_move = 0;
};

Forecast forecast(const ClusterState& state, const Layout& target, const Sizes& sizes);

}  // namespace gyre
