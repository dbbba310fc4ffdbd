#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "ring/placement.h"
#include "ring/ring.h"

namespace gyre {

// The replicas of a token, by walking the whole ring.
inline Peers naive_replicas(const Ring& ring, Token token) {
  std::vector<VirtualNode> walk = ring.nodes;
  std::ranges::sort(walk, {}, [&](const VirtualNode& node) { return node.token - token; });
  std::set<std::string> unmet_zones;
  for (const Holder& holder : ring.holders) unmet_zones.insert(holder.zone);

  Peers peers;
  for (const VirtualNode& node : walk) {
    if (peers.size() == ring.replicas || contains(peers, node.peer)) continue;
    const bool new_zone =
        unmet_zones.erase(std::ranges::find(ring.holders, node.peer, &Holder::id)->zone) > 0;
    if (new_zone || peers.size() + unmet_zones.size() < ring.replicas) peers.push_back(node.peer);
  }
  return peers;
}

}  // namespace gyre
