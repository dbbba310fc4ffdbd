// The peers that keep some keys, and how many of them make a quorum.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

#include "ring/ring.h"

namespace gyre {

inline size_t majority_of(size_t count) { return count / 2 + 1; }

inline bool contains(const auto& peers, PeerId peer) { return std::ranges::find(peers, peer) != peers.end(); }

struct ReplicaSet {
  Peers peers;        // The successor first. Lost peers are left out.
  size_t quorum = 0;  // A majority of the whole set, or all that are not lost if they are fewer.

  bool has_quorum(const std::predicate<PeerId> auto& counts) const {
    return static_cast<size_t>(std::ranges::count_if(peers, counts)) >= quorum;
  }
  bool operator==(const ReplicaSet&) const = default;
};

struct Replicas {
  ReplicaSet current;
  ReplicaSet next;  // Empty unless a move is changing them.

  // For keys that the layout gives to `now`, and the move's target to `then`.
  static Replicas of(const Peers& now, const Peers& then, std::span<const PeerId> lost);

  bool moving() const { return !next.peers.empty(); }
  bool held_by(PeerId peer) const { return contains(current.peers, peer) || contains(next.peers, peer); }
  // Current replicas first, and each peer once.
  Peers all_peers() const;
  // With every replica lost, the keys are not served until they have new ones: a move could yet be taken
  // back.
  bool has_replicas() const { return !current.peers.empty(); }
  // While they move, reads and writes need a quorum of both sets.
  bool has_quorum(const std::predicate<PeerId> auto& counts) const {
    return has_replicas() && current.has_quorum(counts) && next.has_quorum(counts);
  }
  bool operator==(const Replicas&) const = default;
};

}  // namespace gyre
