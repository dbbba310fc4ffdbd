#include "ring/placement.h"

#include <algorithm>
#include <ranges>

#include "base/assert.h"

namespace gyre {
namespace {

constexpr double kLeastShare = 0x1p-64;

// Finds the replicas that one layout gives to each position.
class Lookup {
 public:
  struct Stretch {
    std::string end;
    std::span<const Peers> buckets;

    const Peers& replicas(uint32_t salt) const { return buckets[bucket_of(salt, buckets.size())]; }
  };

  explicit Lookup(const Layout& layout) : layout_(layout) {}

  // Where the first of its tracts in `rest` begins, or else the end of that.
  std::string_view first_listed(const KeyRange& rest) const {
    const std::span<const Tract> tracts = within(layout_.tracts, rest);
    return tracts.empty() ? rest.end : std::max(rest.begin, tracts.front().range.begin);
  }

  // From the start of `rest`, as far as the replicas stay the same. Where only the other layout has a tract,
  // that is one key, and so lies in one arc.
  Stretch front_of(const KeyRange& rest) {
    if (const Tract* tract = covering(layout_.tracts, rest.begin)) return {tract->range.end, tract->buckets};
    if (arcs_.empty()) arcs_ = replicas_of_arcs(layout_.ring);
    return {std::string(first_listed(rest)),
            {&arcs_[layout_.ring.node_for(token_at(rest.begin)) % arcs_.size()], 1}};
  }

 private:
  const Layout& layout_;
  std::vector<Peers> arcs_;
};

// One for each run of salts that has the same replicas in both layouts.
void add_spans(std::vector<Span>& spans, const KeyRange& range, const Lookup::Stretch& current,
               const Lookup::Stretch& next, std::span<const PeerId> lost) {
  const uint32_t salts = current.buckets.size() + next.buckets.size() == 2 ? 1 : kSalts;
  for (uint32_t salt = 0; salt < salts; ++salt) {
    const Peers& now = current.replicas(salt);
    const Peers& then = next.replicas(salt);
    if (salt == 0 || &now != &current.replicas(salt - 1) || &then != &next.replicas(salt - 1))
      spans.push_back({{range, salts == 1 ? Salts() : Salts{0}}, Replicas::of(now, then, lost)});
    spans.back().salts.bits |= uint64_t{1} << salt;
  }
}

void list_table(std::vector<Span>& spans, TableId table, Lookup& current, Lookup& next,
                std::span<const PeerId> lost) {
  const size_t first = spans.size();
  double ranges = 0;
  for (KeyRange rest = whole_table(table);; rest.begin = spans.back().range.end, ++ranges) {
    rest.begin = std::string(std::min(current.first_listed(rest), next.first_listed(rest)));
    if (rest.empty()) break;
    const Lookup::Stretch now = current.front_of(rest);
    const Lookup::Stretch then = next.front_of(rest);
    add_spans(spans, {rest.begin, std::min(now.end, then.end)}, now, then, lost);
  }
  for (Span& span : std::span(spans).subspan(first))
    span.share = (is_ordered(table) ? 1 / ranges : kLeastShare) * span.salts.fraction();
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

Placement::Placement(const ClusterState& state) {
  std::vector<PeerId> lost;
  for (const Member& member : state.members) {
    if (member.role == Role::lost) lost.push_back(member.id);
  }
  const Layout& target = state.move ? state.move->target : state.layout;
  arcs_ = Arcs::shared(state.layout.ring, target.ring, lost);
  Lookup current(state.layout);
  Lookup next(target);
  for (const Table& table : state.tables)
    list_table(listed_, tables_.emplace_back(table.id), current, next, lost);
}

bool Placement::has_table_of(std::string_view position) const {
  return std::ranges::binary_search(tables_, table_at(position));
}

// The range tables come last, so a hashed key is seldom looked for.
const Span* Placement::listed_at(std::string_view position) const {
  GYRE_ASSERT(has_table_of(position));
  if (listed_.empty() || position < listed_.front().range.begin) return nullptr;
  const Span* span = covering(listed_, position);
  if (span == nullptr || span->salts.all()) return span;
  const uint32_t salt = salt_of(position);
  while (!span->salts.has(salt)) ++span;
  return span;
}

// A position that ends within its token comes just before that token's keys.
size_t Placement::arc_at(std::string_view position) const {
  const Token token = token_at(position);
  return arcs_->arc_at(position.size() < sizeof(TableId) + sizeof(Token) && token != 0 ? token - 1 : token);
}

const Replicas& Placement::replicas_at(std::string_view position) const {
  if (const Span* span = listed_at(position)) return *span;
  return arcs_->replicas(arc_at(position));
}

Span Placement::span_at(std::string_view position) const {
  const Span* span = listed_at(position);
  return span != nullptr ? *span : span_of(arc_at(position), position);
}

// The part of the arc around the position, as far as the nearest tracts.
Span Placement::span_of(size_t arc, std::string_view position) const {
  KeyRange range = arcs_->range(arc, table_at(position));
  const auto after =
      std::ranges::partition_point(listed_, [&](const Span& each) { return each.range.end <= position; });
  if (after != listed_.begin()) range.begin = std::max(range.begin, std::prev(after)->range.end);
  if (after != listed_.end()) range.end = std::min(range.end, after->range.begin);
  const double share = std::max(width(range), kLeastShare);
  return {{std::move(range)}, arcs_->replicas(arc), share};
}

// Visits in order the listed spans that meet the range, and between them those of `arcs`, which is sorted.
// With an arc goes a position in it.
void Placement::walk(const KeyRange& range, const auto& arcs, const auto& visit_listed,
                     const auto& visit_arc) const {
  if (!has_table_of(range.begin)) return;
  const auto walk_gap = [&](const std::string& begin, const std::string& end) {
    if (begin >= end) return;
    for (auto arc = std::ranges::lower_bound(arcs, arc_at(begin)); arc != arcs.end(); ++arc) {
      const std::string first = position(table_at(begin), arcs_->first(*arc));
      if (first >= end) return;
      visit_arc(*arc, std::max(begin, first));
    }
  };
  const std::string* reached = &range.begin;
  for (const Span& span : listed_in(range)) {
    walk_gap(*reached, span.range.begin);
    visit_listed(span);
    reached = &span.range.end;
  }
  walk_gap(*reached, range.end);
}

std::vector<Span> Placement::spans_in(const KeyRange& range) const {
  std::vector<Span> spans;
  walk(
      range, std::views::iota(size_t{0}, arcs_->size()), [&](const Span& span) { spans.push_back(span); },
      [&](size_t arc, std::string_view at) { spans.push_back(span_of(arc, at)); });
  return spans;
}

ReplicasOfSpans Placement::replicas_in(const KeyRange& range) const {
  ReplicasOfSpans all;
  walk(
      range, std::views::iota(size_t{0}, arcs_->size()), [&](const Span& span) { all.emplace_back(span); },
      [&](size_t arc, std::string_view) { all.emplace_back(arcs_->replicas(arc)); });
  return all;
}

double Placement::share_before(std::string_view position) const {
  const KeyRange before{whole_table(table_at(position)).begin, std::string(position)};
  if (!is_ordered(table_at(position))) return width(before);
  double share = 0;
  for (const Span& span : listed_in(before)) share += span.range.end > position ? span.share / 2 : span.share;
  return share;
}

std::vector<Span> Placement::spans_where(const Test& test) const {
  std::vector<size_t> arcs;
  for (size_t arc = 0; arc < arcs_->size(); ++arc) {
    if (test(arcs_->replicas(arc))) arcs.push_back(arc);
  }
  std::vector<Span> spans;
  const auto add_listed = [&](const Span& span) {
    if (test(span)) spans.push_back(span);
  };
  const auto add_arc = [&](size_t arc, std::string_view at) { spans.push_back(span_of(arc, at)); };
  for (const TableId table : tables_) walk(whole_table(table), arcs, add_listed, add_arc);
  return spans;
}

std::vector<Scope> Placement::scopes_where(const Test& test) const {
  const std::vector<Span> spans = spans_where(test);
  std::vector<Scope> scopes(spans.begin(), spans.end());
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

double Placement::share_where(const Test& test) const {
  double share = 0;
  for (size_t arc = 0; arc < arcs_->size(); ++arc)
    share += test(arcs_->replicas(arc)) ? arcs_->width(arc) : 0;
  share *= static_cast<double>(std::ranges::count(tables_, false, is_ordered));
  for (const Span& span : listed_) share += test(span) ? span.share : 0;
  return std::min(share / static_cast<double>(tables_.size()), 1.0);
}

}  // namespace gyre
