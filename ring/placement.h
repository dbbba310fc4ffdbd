// Where each key lives under one cluster state. Routing, moves, repair and scans see only this, and
// know nothing of tokens, key ranges, pins or buckets.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ring/cluster_state.h"
#include "ring/key.h"
#include "ring/salts.h"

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

struct Span : Scope {
  ReplicaSet current;
  ReplicaSet next;  // Empty unless a move is changing this span's replicas.

  double share = 0;  // Of its table, and never quite zero. The ranges of a range table count alike.

  bool moving() const { return !next.peers.empty(); }
  bool held_by(PeerId peer) const { return contains(current.peers, peer) || contains(next.peers, peer); }
  // Current replicas first, and each peer once.
  Peers all_peers() const;
  // With every replica lost, it serves nothing until it has new ones: a move could yet be taken back.
  bool has_replicas() const { return !current.peers.empty(); }
  // While a span moves, reads and writes need a quorum of both sets.
  bool has_quorum(const std::predicate<PeerId> auto& counts) const {
    return has_replicas() && current.has_quorum(counts) && next.has_quorum(counts);
  }
  bool operator==(const Span&) const = default;
};

class Placement {
 public:
  explicit Placement(const ClusterState& state);

  // In order, and with no gaps within a table. Two have the same range, or no key in common.
  const std::vector<Span>& spans() const { return spans_; }
  // The position must lie in one of the state's tables. Where spans share a range, it goes by the salt.
  const Span& span_at(std::string_view position) const;
  // Those that meet a range within one of them.
  std::span<const Span> spans_in(const KeyRange& range) const;

  // Roughly the part of its table, from 0 to 1, that comes before a position.
  double share_before(std::string_view position) const;

  // What the spans that pass `test` cover, in few scopes.
  std::vector<Scope> scopes_where(const std::function<bool(const Span&)>& test) const;
  // The part of all tables, from 0 to 1, whose spans pass `test`.
  double share_where(const std::function<bool(const Span&)>& test) const;

 private:
  size_t tables_;
  std::vector<Span> spans_;
};

}  // namespace gyre
