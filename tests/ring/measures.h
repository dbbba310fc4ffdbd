// What the planner is judged by, for its tests and its benchmark alike.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "ring/fair_load.h"
#include "ring/placement.h"
#include "ring/ring.h"
#include "tests/ring/rings.h"

namespace gyre {

// For each holder, the part of all keys of which it keeps a copy.
inline std::map<PeerId, double> loads_of(const Ring& ring) {
  std::map<PeerId, double> loads = shares(ring);
  for (auto& [peer, load] : loads) load *= static_cast<double>(std::min<size_t>(ring.replicas, loads.size()));
  return loads;
}

struct Balance {
  double over = 0;   // How far the fullest holder is above its fair load, as a part of that load.
  double under = 0;  // How far the emptiest is below.
};

inline Balance balance_of(const Ring& ring) {
  const std::map<PeerId, double> loads = loads_of(ring);
  const std::vector<double> fair = fair_loads(ring.holders, ring.replicas);
  Balance balance;
  for (size_t seat = 0; seat < fair.size(); ++seat) {
    const double excess = loads.at(ring.holders[seat].id) / fair[seat] - 1;
    balance = {std::max(balance.over, excess), std::max(balance.under, -excess)};
  }
  return balance;
}

// The copies that peers must newly receive, where 1 is a copy of every key.
inline double moved(const Ring& from, const Ring& to) {
  const Placement placement(state_of(from, to));
  double copies = 0;
  for (const Span& span : placement.spans_where(&Replicas::moving)) {
    copies += width(span.range) * static_cast<double>(span.all_peers().size() - span.current.peers.size());
  }
  return copies;
}

// What joins and leaves cannot help moving: all that the joiners end up with, or all that the leavers had.
inline double least_moved(const Ring& from, const Ring& to) {
  const auto kept_by_strangers = [](const Ring& ring, const Ring& other) {
    double copies = 0;
    for (const auto& [peer, load] : loads_of(ring)) copies += other.holds(peer) ? 0 : load;
    return copies;
  };
  return std::max(kept_by_strangers(to, from), kept_by_strangers(from, to));
}

}  // namespace gyre
