#include "present/atlas.h"

#include <algorithm>

#include "present/overview.h"

namespace gyre {
namespace {

constexpr size_t kMostHotSpots = 10;

void add_missing(Peers& to, const Peers& peers) {
  for (const PeerId peer : peers) {
    if (!contains(to, peer)) to.push_back(peer);
  }
}

}  // namespace

Atlas::Atlas(const Status& status)
    : status_(status), state_(*status.state), placement_(state_), sizes_(status.sizes()) {}

std::vector<Span> Atlas::arcs(const std::optional<std::string>& table) const {
  if (table && find_table(status_, *table).ordered()) return {};
  ClusterState bare{.members = state_.members, .layout = {state_.layout.ring}};
  if (state_.move) bare.move = Move{.target = {state_.move->target.ring}};
  return Placement(bare).spans_in(whole_table(TableId::standard));
}

std::vector<TractRow> Atlas::tracts(const std::optional<std::string>& table) const {
  const Table* wanted = table ? &find_table(status_, *table) : nullptr;
  std::vector<TractRow> rows;
  for (const Tract& tract : state_.layout.tracts) {
    const TableId id = table_at(tract.range.begin);
    if (wanted != nullptr ? id == wanted->id || wanted->find(id) != nullptr : state_.find(id) != nullptr)
      rows.push_back(row_of(tract));
  }
  std::ranges::stable_sort(rows, {}, [](const TractRow& row) { return owner_of(row.region); });
  return rows;
}

Location Atlas::locate(std::string_view table, std::string_view key,
                       const std::optional<std::string>& sort) const {
  const Table& found = find_table(status_, table);
  const bool one_record = sort || found.sort_key == SortKey::none;
  const std::string stored = stored_key(found.id, key, one_record ? sort_term(found, sort) : Term());
  const Scope scope = one_record ? Scope{{stored, position_after(stored)}, {uint64_t{1} << salt_of(stored)}}
                                 : Scope{starting_with(stored)};
  Location location{token_of(key), keepers_of(scope)};
  for (const Tract& tract : within(state_.layout.tracts, scope.range)) {
    location.tracts.push_back(row_of(tract));
    if (one_record && tract.buckets.size() > 1)
      location.bucket = bucket_of(salt_of(stored), tract.buckets.size()) + 1;
  }
  return location;
}

HotSpots Atlas::hot_spots() const {
  const Heat heat = status_.heat();
  const auto name = [&](const std::vector<Heat::Spot>& spots, const auto& range_at) {
    std::vector<HotSpot> named;
    for (const Heat::Spot& spot : spots) {
      if (named.size() == kMostHotSpots) break;
      if (!whole_table(table_at(spot.position)).contains(spot.position)) continue;
      const KeyRange range = range_at(spot.position);
      const double share =
          spot.requests() / static_cast<double>(std::max({heat.requests, spot.requests(), 1U}));
      named.push_back({region_of(state_, range), spot.reads, spot.writes, share, keepers_of({range})});
    }
    return named;
  };
  return {heat.requests, name(heat.keys, starting_with),
          name(heat.ranges, [&](std::string_view begin) { return placement_.span_at(begin).range; })};
}

Keepers Atlas::keepers_of(const Scope& scope) const {
  Keepers keepers;
  bool moving = false;
  for (const Span& span : placement_.spans_in(scope.range)) {
    if ((span.salts.bits & scope.salts.bits) == 0) continue;
    add_missing(keepers.now, span.current.peers);
    add_missing(keepers.next, (span.moving() ? span.next : span.current).peers);
    moving = moving || span.moving();
  }
  if (!moving) keepers.next.clear();
  return keepers;
}

TractRow Atlas::row_of(const Tract& tract) const {
  TractRow row{.region = region_of(state_, tract.range), .keepers = keepers_of({tract.range})};
  if (covering(sizes_.extents, tract.range.begin) != nullptr) row.bytes = sizes_.bytes_in(tract.range);
  if (const size_t count = tract.buckets.size(); count > 1) {
    for (size_t bucket = 0; bucket < count; ++bucket)
      row.buckets.push_back(keepers_of({tract.range, salts_of(bucket, count)}));
  }
  if (const Pin* pin = covering(state_.layout.directory.pins, tract.range.begin)) row.pinned_to = pin->peers;
  return row;
}

}  // namespace gyre
