#include "ring/tracts.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ring/dealer.h"

namespace gyre {
namespace {

using Lot = Dealer::Lot;

constexpr uint64_t kRangesForEachPeer = 8;  // Of the size at which they split.

// The places at which a tract of the table must begin or end.
std::set<std::string> fixed_borders(const Table& table, const Directory& directory) {
  const KeyRange whole = whole_table(table.id);
  std::set<std::string> borders{whole.begin, whole.end};
  for (const std::string& key : table.split_at) borders.insert(position_before(table.id, key));
  for (const Pin& pin : within(directory.pins, whole)) borders.insert({pin.range.begin, pin.range.end});
  for (const Spread& spread : within(directory.spreads, whole))
    borders.insert({spread.range.begin, spread.range.end});
  return borders;
}

std::vector<KeyRange> ranges_between(const std::set<std::string>& borders) {
  std::vector<KeyRange> ranges;
  for (auto end = std::next(borders.begin()); end != borders.end(); ++end)
    ranges.push_back({*std::prev(end), *end});
  return ranges;
}

// Cuts one table into tracts, each with the replicas that its keys have now.
class Cutter {
 public:
  Cutter(const ClusterState& state, const Table& table, const Sizes& sizes, size_t holders)
      : state_(state),
        table_(table),
        sizes_(sizes),
        fixed_(fixed_borders(table, state.directory)),
        split_bytes_(std::max(state.settings.range_bytes,
                              sizes.bytes_in(whole_table(table.id)) / (kRangesForEachPeer * holders))) {}

  std::vector<Lot> cut(Tidying tidying) {
    std::vector<Lot> lots;
    for (const KeyRange& range : ranges_between(borders(tidying))) {
      const Pin* pin = covering(state_.directory.pins, range.begin);
      const Spread* spread = covering(state_.directory.spreads, range.begin);
      if (!table_.ordered() && pin == nullptr && spread == nullptr) continue;
      Lot lot{{range, buckets_at(range.begin, spread != nullptr ? spread->buckets : 1)},
              sizes_.bytes_in(range),
              pin};
      const Tract* old = covering(state_.layout.tracts, range.begin);
      lot.stays = tidying == Tidying::none && pin == nullptr && old != nullptr &&
                  old->buckets.size() == lot.tract.buckets.size();
      if (tidying == Tidying::all && !fixed_.contains(range.begin) &&
          lots.back().bytes + lot.bytes < split_bytes_ / 2) {
        merge(lots.back(), std::move(lot));
      } else {
        lots.push_back(std::move(lot));
      }
    }
    return lots;
  }

 private:
  std::set<std::string> borders(Tidying tidying) const {
    std::set<std::string> borders = fixed_;
    if (!table_.ordered()) return borders;
    for (const Tract& tract : within(state_.layout.tracts, whole_table(table_.id))) {
      borders.insert(tract.range.begin);
      if (tidying != Tidying::none && sizes_.bytes_in(tract.range) > split_bytes_)
        borders.insert(within(sizes_.extents, tract.range).back().range.begin);
    }
    return borders;
  }

  std::vector<Peers> buckets_at(std::string_view position, size_t count) {
    const Tract* tract = covering(state_.layout.tracts, position);
    if (tract == nullptr) {
      if (arcs_.empty()) arcs_ = replicas_of_arcs(state_.layout.ring);
      return {count, arcs_[state_.layout.ring.node_for(token_at(position)) % arcs_.size()]};
    }
    std::vector<Peers> buckets(count);
    for (uint32_t salt = kSalts; salt-- > 0;)
      buckets[bucket_of(salt, count)] = tract->buckets[bucket_of(salt, tract->buckets.size())];
    return buckets;
  }

  // The larger stays where it is.
  static void merge(Lot& left, Lot right) {
    if (right.bytes > left.bytes) left.tract.buckets = std::move(right.tract.buckets);
    left.tract.range.end = std::move(right.tract.range.end);
    left.bytes += right.bytes;
  }

  const ClusterState& state_;
  const Table& table_;
  const Sizes& sizes_;
  std::set<std::string> fixed_;
  uint64_t split_bytes_;
  std::vector<Peers> arcs_;
};

template <class T>
void erase_table(std::vector<T>& items, TableId table) {
  std::erase_if(items, [&](const T& item) { return table_at(item.range.begin) == table; });
}

void erase_table(Directory& directory, TableId table) {
  erase_table(directory.pins, table);
  erase_table(directory.spreads, table);
}

// A table's keys are empty when it is made and of no use when it is dropped, so both need no move.
void edit_layouts(ClusterState& state, const std::invocable<Layout&> auto& edit) {
  const size_t before = state.layout.tracts.size();
  edit(state.layout);
  if (state.move) edit(state.move->target);
  if (state.layout.tracts.size() != before) state.layout.since = state.epoch + 1;
}

}  // namespace

Layout plan_layout(const ClusterState& state, Ring ring, const Sizes& sizes, Tidying tidying,
                   std::span<const PeerId> dead) {
  Layout layout{std::move(ring), state.directory, {}, state.layout.since};
  // Sizes say nothing of the tracts that a new directory makes.
  if (!sizes.complete || state.directory != state.layout.directory) tidying = Tidying::none;
  std::optional<uint64_t> slack;
  if (tidying == Tidying::all) slack = layout.ring == state.layout.ring ? state.settings.range_bytes / 2 : 0;

  Dealer dealer(layout.ring, dead);
  for (const Table& table : state.tables) {
    std::vector<Lot> lots = Cutter(state, table, sizes, layout.ring.holders.size()).cut(tidying);
    if (!lots.empty()) dealer.deal(lots, slack);
    for (Lot& lot : lots) layout.tracts.push_back(std::move(lot.tract));
  }
  return layout;
}

void add_tracts(ClusterState& state, const Table& table) {
  std::vector<PeerId> going;
  for (const Member& member : state.members) {
    if (member.role > Role::member) going.push_back(member.id);
  }
  edit_layouts(state, [&](Layout& layout) {
    std::vector<Lot> lots;
    for (KeyRange& range : ranges_between(fixed_borders(table, {})))
      lots.push_back({{std::move(range), {Peers()}}});
    Dealer dealer(layout.ring, going);
    for (const Tract& tract : layout.tracts) dealer.count(tract);
    dealer.deal(lots, 0);
    // No other range table has so high an id.
    for (Lot& lot : lots) layout.tracts.push_back(std::move(lot.tract));
  });
}

void remove_tracts(ClusterState& state, TableId table) {
  erase_table(state.directory, table);
  edit_layouts(state, [&](Layout& layout) {
    erase_table(layout.directory, table);
    erase_table(layout.tracts, table);
  });
}

}  // namespace gyre
