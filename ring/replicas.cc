#include "ring/replicas.h"

namespace gyre {

Replicas Replicas::of(const Peers& now, const Peers& then, std::span<const PeerId> lost) {
  const auto without_lost = [&](const Peers& peers) {
    ReplicaSet set;
    for (const PeerId peer : peers) {
      if (!contains(lost, peer)) set.peers.push_back(peer);
    }
    set.quorum = std::min(majority_of(peers.size()), set.peers.size());
    return set;
  };
  return {without_lost(now), std::ranges::is_permutation(now, then) ? ReplicaSet() : without_lost(then)};
}

Peers Replicas::all_peers() const {
  Peers all = current.peers;
  for (const PeerId peer : next.peers) {
    if (!contains(all, peer)) all.push_back(peer);
  }
  return all;
}

}  // namespace gyre
