#include "ring/placement.h"

#include <limits>

#include "base/assert.h"

namespace gyre {
namespace {

// Finds the replicas that one layout gives to each position.
class Lookup {
 public:
  struct Stretch {
    std::string end;
    std::span<const Peers> buckets;

    const Peers& replicas(uint32_t salt) const { return buckets[bucket_of(salt, buckets.size())]; }
  };

  explicit Lookup(const Layout& layout) : layout_(layout), arcs_(replicas_of_arcs(layout.ring)) {}

  // From the start of `rest`, as far as the replicas stay the same.
  Stretch front_of(const KeyRange& rest) const {
    if (const Tract* tract = covering(layout_.tracts, rest.begin)) return {tract->range.end, tract->buckets};

    const std::vector<VirtualNode>& nodes = layout_.ring.nodes;
    const size_t node = layout_.ring.node_for(token_at(rest.begin));
    const bool last = node == nodes.size() || nodes[node].token == std::numeric_limits<Token>::max();
    std::string end = last ? rest.end : position(table_at(rest.begin), nodes[node].token + 1);
    if (const std::span<const Tract> tracts = within(layout_.tracts, rest); !tracts.empty())
      end = std::min(end, tracts.front().range.begin);
    return {std::move(end), {&arcs_[node % nodes.size()], 1}};
  }

 private:
  const Layout& layout_;
  std::vector<Peers> arcs_;
};

ReplicaSet without_lost(const Peers& peers, const ClusterState& state) {
  ReplicaSet set;
  for (const PeerId peer : peers) {
    if (state.find(peer)->role != Role::lost) set.peers.push_back(peer);
  }
  set.quorum = std::min(majority_of(peers.size()), set.peers.size());
  return set;
}

// One for each run of salts that has the same replicas in both layouts.
void add_spans(std::vector<Span>& spans, const KeyRange& range, const Lookup::Stretch& current,
               const Lookup::Stretch& next, const ClusterState& state) {
  const uint32_t salts = current.buckets.size() + next.buckets.size() == 2 ? 1 : kSalts;
  for (uint32_t salt = 0; salt < salts; ++salt) {
    const Peers& now = current.replicas(salt);
    const Peers& then = next.replicas(salt);
    if (salt == 0 || &now != &current.replicas(salt - 1) || &then != &next.replicas(salt - 1)) {
      spans.push_back({{range, salts == 1 ? Salts() : Salts{0}},
                       without_lost(now, state),
                       std::ranges::is_permutation(now, then) ? ReplicaSet() : without_lost(then, state)});
    }
    spans.back().salts.bits |= uint64_t{1} << salt;
  }
}

// Joins each with the one before it, where `join` can.
void coalesce(std::vector<Scope>& scopes, const std::predicate<Scope&, const Scope&> auto& join) {
  std::vector<Scope> joined;
  for (Scope& scope : scopes) {
    if (joined.empty() || !join(joined.back(), scope)) joined.push_back(std::move(scope));
  }
  scopes = std::move(joined);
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
  const Lookup current(state.layout);
  const Lookup next(state.move ? state.move->target : state.layout);
  for (const Table& table : state.tables) {
    const size_t first = spans_.size();
    double ranges = 0;
    for (KeyRange rest = whole_table(table.id); !rest.empty();
         rest.begin = spans_.back().range.end, ++ranges) {
      const Lookup::Stretch now = current.front_of(rest);
      const Lookup::Stretch then = next.front_of(rest);
      add_spans(spans_, {rest.begin, std::min(now.end, then.end)}, now, then, state);
    }
    for (Span& span : std::span(spans_).subspan(first))
      span.share =
          (table.ordered() ? 1 / ranges : std::max(width(span.range), 0x1p-64)) * span.salts.fraction();
  }
}

const Span& Placement::span_at(std::string_view position) const {
  auto span =
      std::ranges::partition_point(spans_, [&](const Span& each) { return each.range.end <= position; });
  GYRE_ASSERT(span != spans_.end() && table_at(span->range.begin) == table_at(position));
  if (span->salts.all()) return *span;
  const uint32_t salt = salt_of(position);
  while (!span->salts.has(salt)) ++span;
  return *span;
}

std::span<const Span> Placement::spans_in(const KeyRange& range) const { return within(spans_, range); }

double Placement::share_before(std::string_view position) const {
  const KeyRange before{whole_table(table_at(position)).begin, std::string(position)};
  if (!is_ordered(table_at(position))) return width(before);
  double share = 0;
  for (const Span& span : spans_in(before)) share += span.range.end > position ? span.share / 2 : span.share;
  return share;
}

std::vector<Scope> Placement::scopes_where(const std::function<bool(const Span&)>& test) const {
  std::vector<Scope> scopes;
  for (const Span& span : spans_) {
    if (test(span)) scopes.push_back({span.range, span.salts});
  }
  coalesce(scopes, [](Scope& last, const Scope& scope) {
    if (last.range == scope.range) last.salts.bits |= scope.salts.bits;
    return last.range == scope.range;
  });
  coalesce(scopes, [](Scope& last, const Scope& scope) {
    const bool adjoins = last.range.end == scope.range.begin && last.salts == scope.salts &&
                         table_at(last.range.begin) == table_at(scope.range.begin);
    if (adjoins) last.range.end = scope.range.end;
    return adjoins;
  });
  return scopes;
}

double Placement::share_where(const std::function<bool(const Span&)>& test) const {
  double share = 0;
  for (const Span& span : spans_) share += test(span) ? span.share : 0;
  return std::min(share / static_cast<double>(tables_), 1.0);
}

}  // namespace gyre
