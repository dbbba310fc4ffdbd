#include "ring/placement.h"

#include <limits>

#include "base/assert.h"

namespace gyre {
namespace {

constexpr Token kLastToken = std::numeric_limits<Token>::max();

// Walks a ring's arcs in the order of their tokens. The first arc is met twice, as it wraps around.
class ArcWalk {
 public:
  explicit ArcWalk(const Ring& ring) : nodes_(ring.nodes), replicas_(replicas_of_arcs(ring)) {}

  Token last_token() const { return index_ < nodes_.size() ? nodes_[index_].token : kLastToken; }
  const Peers& replicas() const { return replicas_[index_ % nodes_.size()]; }
  void pass(Token token) { index_ += last_token() == token ? 1 : 0; }

  void rewind() { index_ = 0; }

 private:
  const std::vector<VirtualNode>& nodes_;
  std::vector<Peers> replicas_;
  size_t index_ = 0;
};

ReplicaSet without_lost(const Peers& peers, const ClusterState& state) {
  ReplicaSet set;
  for (const PeerId peer : peers) {
    if (state.find(peer)->role != Role::lost) set.peers.push_back(peer);
  }
  set.quorum = std::min(majority_of(peers.size()), set.peers.size());
  return set;
}

}  // namespace

Peers Span::all_peers() const {
  Peers all = current.peers;
  for (const PeerId peer : next.peers) {
    if (!contains(all, peer)) all.push_back(peer);
  }
  return all;
}

Placement::Placement(const ClusterState& state) : tables_(state.tables.size()) {
  ArcWalk current(state.ring);
  ArcWalk next(state.move ? state.move->target : state.ring);
  for (const Table& table : state.tables) {
    const KeyRange whole = whole_table(table.id);
    current.rewind();
    next.rewind();
    for (std::string begin = whole.begin; begin != whole.end; begin = spans_.back().range.end) {
      const Token last = std::min(current.last_token(), next.last_token());
      Span& span = spans_.emplace_back();
      span.range = {begin, last == kLastToken ? whole.end : position(table.id, last + 1)};
      span.current = without_lost(current.replicas(), state);
      if (!std::ranges::is_permutation(current.replicas(), next.replicas())) {
        span.next = without_lost(next.replicas(), state);
      }
      current.pass(last);
      next.pass(last);
    }
  }
}

const Span& Placement::span_at(std::string_view position) const {
  const auto span =
      std::ranges::partition_point(spans_, [&](const Span& each) { return each.range.end <= position; });
  GYRE_ASSERT(span != spans_.end() && table_at(span->range.begin) == table_at(position));
  return *span;
}

std::span<const Span> Placement::spans_in(const KeyRange& range) const {
  const Span* first = &span_at(range.begin);
  return {first, std::partition_point(first, spans_.data() + spans_.size(),
                                      [&](const Span& each) { return each.range.begin < range.end; })};
}

}  // namespace gyre
