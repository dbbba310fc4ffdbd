#include "ring/ring.h"

#include <algorithm>

#include "ring/lineup.h"

namespace gyre {

bool Ring::holds(PeerId peer) const { return std::ranges::binary_search(holders, peer, {}, &Holder::id); }

size_t Ring::node_for(Token token) const {
  return static_cast<size_t>(std::ranges::lower_bound(nodes, token, {}, &VirtualNode::token) - nodes.begin());
}

std::vector<Peers> replicas_of_arcs(const Ring& ring) {
  std::vector<Peers> replicas;
  replicas.reserve(ring.nodes.size());
  for (const Lineup& lineup : lineups_of(ring)) {
    Peers& peers = replicas.emplace_back();
    for (const Seat seat : lineup) peers.push_back(ring.holders[seat].id);
  }
  return replicas;
}

std::map<PeerId, double> shares(const Ring& ring) {
  const std::vector<Peers> replicas = replicas_of_arcs(ring);
  const size_t count = ring.nodes.size();
  std::map<PeerId, double> parts;
  for (size_t arc = 0; arc < count; ++arc) {
    const double width = arc_width(ring.nodes[(arc + count - 1) % count].token, ring.nodes[arc].token);
    for (const PeerId peer : replicas[arc]) parts[peer] += width / static_cast<double>(replicas[arc].size());
  }
  return parts;
}

}  // namespace gyre
