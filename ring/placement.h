// Where each key lives under one cluster state. Routing, moves, repair and scans see only this, and
// know nothing of tokens.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "ring/cluster_state.h"
#include "ring/key.h"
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

struct Span {
  KeyRange range;
  ReplicaSet current;
  ReplicaSet next;  // Empty unless a move is changing this span's replicas.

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

  // In order, and with no gaps within a table.
  const std::vector<Span>& spans() const { return spans_; }
  // The position must lie in one of the state's tables.
  const Span& span_at(std::string_view position) const;
  // Those that meet a range within one of them.
  std::span<const Span> spans_in(const KeyRange& range) const;

  // The ranges of the spans that pass `test`, with neighbours in one table joined.
  std::vector<KeyRange> ranges_where(const std::predicate<Span> auto& test) const {
    std::vector<KeyRange> ranges;
    for (const Span& span : spans_) {
      if (!test(span)) continue;
      if (!ranges.empty() && ranges.back().end == span.range.begin &&
          table_at(ranges.back().begin) == table_at(span.range.begin)) {
        ranges.back().end = span.range.end;
      } else {
        ranges.push_back(span.range);
      }
    }
    return ranges;
  }

  // The part of the ring, from 0 to 1, whose spans pass `test`.
  double share_where(const std::predicate<Span> auto& test) const {
    double share = 0;
    for (const KeyRange& range : ranges_where(test)) share += width(range);
    return share / static_cast<double>(tables_);
  }

 private:
  size_t tables_;
  std::vector<Span> spans_;
};

}  // namespace gyre
