#include "node/cluster/gauge.h"

#include <algorithm>
#include <utility>

#include "node/index/global_entry.h"

namespace gyre {
namespace {

constexpr size_t kTractsEachTick = 16;
constexpr Duration kRestAfterPass = 100ms;
constexpr Duration kRestForEachTract = 5ms;

}  // namespace

std::optional<Measures> Gauge::tick() {
  const Layout& layout = context_.view.state().layout;
  if (pass_.layout != layout.since) {
    pass_ = {layout.since};
    next_ = 0;
    next_pass_ = {};
    medians_.clear();
    const auto is_ours = [&](const Replicas& span) { return contains(span.current.peers, context_.self()); };
    for (const Span& span : context_.view.placement().spans_where(is_ours))
      pass_.ring_share += table_at(span.range.begin) == TableId::standard ? span.share : 0;
  }
  if (context_.now() < next_pass_) return std::nullopt;

  for (size_t held = 0; next_ < layout.tracts.size(); ++next_) {
    const Tract& tract = layout.tracts[next_];
    if (!tract.has_part_on(context_.self())) continue;
    if (++held > kTractsEachTick) return std::nullopt;
    // With these, neither this nor a sync reads a record to get the tract's digest.
    context_.store.keep_border(tract.range.begin);
    context_.store.keep_border(tract.range.end);
    if (leads(tract) && !measure(tract)) return std::nullopt;
  }
  measure_ring();
  next_ = 0;
  next_pass_ = context_.now() + kRestAfterPass + kRestForEachTract * static_cast<int>(pass_.tracts.size());
  return std::exchange(pass_, {.layout = pass_.layout, .ring_share = pass_.ring_share});
}

bool Gauge::leads(const Tract& tract) const {
  const auto first = std::ranges::find_if(tract.buckets.front(), context_.not_dead());
  return first != tract.buckets.front().end() && *first == context_.self();
}

// The first bucket stands for all.
bool Gauge::measure(const Tract& tract) {
  const Scope scope{tract.range, salts_of(0, tract.buckets.size())};
  const std::optional<Digest> digest = context_.store.digest(scope);
  if (!digest) return false;
  const double bytes = static_cast<double>(digest->bytes) / scope.salts.fraction();
  Measures::Tract& size = pass_.tracts.emplace_back(Measures::Tract{next_, static_cast<uint64_t>(bytes)});
  if (!is_ordered(table_at(tract.range.begin)) || size.bytes <= context_.view.state().settings.range_bytes)
    return true;

  Median& median = medians_[next_];
  if (8 * std::max(size.bytes, median.of_bytes) > 9 * std::min(size.bytes, median.of_bytes))
    median = find_median(tract.range, size.bytes);
  size.median = median.position;
  size.bytes_before_median = static_cast<uint64_t>(bytes * median.part_before);
  return true;
}

// A border must not part a key from its Paxos state, nor the versions of an index entry.
Gauge::Median Gauge::find_median(const KeyRange& range, uint64_t bytes) const {
  Store& store = context_.store;
  std::optional<std::string> key = store.median(range);
  if (!key) return {.of_bytes = bytes};
  if (store.find(*key).value().kind() == RecordKind::proposal) key->resize(subject_of_proposal(*key).size());
  if (context_.view.table_of(*key).hidden()) key->resize(without_version(*key).size());
  const auto before =
      static_cast<double>(store.digest(KeyRange{range.begin, std::max(*key, range.begin)}).bytes);
  return {std::move(*key), before / static_cast<double>(store.digest(range).bytes), bytes};
}

void Gauge::measure_ring() {
  for (const auto& [table, digest] : context_.store.summaries().tables())
    pass_.ring_bytes += !is_ordered(table) && context_.view.state().find(table) != nullptr ? digest.bytes : 0;
}

}  // namespace gyre
