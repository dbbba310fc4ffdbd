#include "present/outlook.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "present/overview.h"
#include "present/regions.h"

namespace gyre {
namespace {

using Sentences = std::vector<std::string>;

void tell_of_ring(Sentences& changes, const Status& status, const Ring& target) {
  const Ring& ring = status.state->layout.ring;
  for (const PeerRow& row : peer_rows(status)) {
    const auto before = std::ranges::find(ring.holders, row.id, &Holder::id);
    const auto after = std::ranges::find(target.holders, row.id, &Holder::id);
    if (before == ring.holders.end()) {
      if (after != target.holders.end()) changes.push_back(row.address + " joins.");
    } else if (after == target.holders.end()) {
      const bool asked = row.role == Role::leaving || row.role == Role::lost;
      changes.push_back(row.address + (asked ? " leaves." : " is evicted."));
    } else if (before->weight != after->weight) {
      changes.push_back(
          fmt::format("The weight of {} goes from {} to {}.", row.address, before->weight, after->weight));
    }
  }
  if (ring.replicas != target.replicas)
    changes.push_back(
        fmt::format("The replicas of each key go from {} to {}.", ring.replicas, target.replicas));
}

// Of pins or spreads. One that is only replaced by another is not also said to end.
template <class T>
void tell_of_directives(Sentences& changes, const ClusterState& state, const std::vector<T>& before,
                        const std::vector<T>& after, const auto& begins, std::string_view ends) {
  const auto tell = [&](const KeyRange& range, std::string_view what) {
    if (state.find(table_at(range.begin)) == nullptr) return;
    const Region region = region_of(state, range);
    changes.push_back(fmt::format("In {}, the {} {} is {}.", region.table,
                                  region.kind == Region::Kind::key ? "key" : "range", label_of(region),
                                  what));
  };
  for (const T& each : before) {
    if (within(after, each.range).empty()) tell(each.range, ends);
  }
  for (const T& each : after) {
    if (const T* old = covering(before, each.range.begin); old == nullptr || *old != each)
      tell(each.range, begins(each));
  }
}

void tell_of_ranges(Sentences& changes, const ClusterState& state, const Layout& target) {
  for (const Table& table : state.tables) {
    if (!table.ordered()) continue;
    const KeyRange whole = whole_table(table.id);
    const std::span<const Tract> before = within(state.layout.tracts, whole);
    const std::span<const Tract> after = within(target.tracts, whole);
    const auto borders_lacking = [](std::span<const Tract> tracts, const std::vector<Tract>& others) {
      return std::ranges::count_if(tracts, [&](const Tract& tract) {
        const Tract* other = covering(others, tract.range.begin);
        return other != nullptr && other->range.begin != tract.range.begin;
      });
    };
    const auto moves = [&](const Tract& tract) {
      return std::ranges::any_of(within(state.layout.tracts, tract.range), [&](const Tract& old) {
        return !std::ranges::equal(old.buckets, tract.buckets, std::ranges::is_permutation);
      });
    };
    Sentences parts;
    if (const auto splits = borders_lacking(after, state.layout.tracts))
      parts.push_back(counted(splits, "split", "splits"));
    if (const auto merges = borders_lacking(before, target.tracts))
      parts.push_back(counted(merges, "merge", "merges"));
    if (const auto moved = std::ranges::count_if(after, moves))
      parts.push_back(
          fmt::format("new replicas for {} of {}", moved, counted(after.size(), "range", "ranges")));
    if (!parts.empty())
      changes.push_back(fmt::format("In {}: {}.", owner_of(region_of(state, whole)), listed(parts)));
  }
}

}  // namespace

Outlook outlook_of(const Status& status) {
  const ClusterState& state = *status.state;
  const Layout& target = state.move        ? state.move->target
                         : state.blueprint ? state.blueprint->target
                                           : state.layout;
  const Sizes sizes = status.sizes();
  Outlook outlook{.running = state.move.has_value(),
                  .forecast = forecast(state, target, sizes),
                  .measured = sizes.complete};
  if (!state.move && state.blueprint) outlook.plan = state.blueprint->id();

  tell_of_ring(outlook.changes, status, target.ring);
  tell_of_directives(
      outlook.changes, state, state.layout.directory.pins, target.directory.pins,
      [&](const Pin& pin) { return "pinned to " + listed(addresses_of(pin.peers, status)); }, "unpinned");
  tell_of_directives(
      outlook.changes, state, state.layout.directory.spreads, target.directory.spreads,
      [](const Spread& spread) { return fmt::format("spread over {} buckets", spread.buckets); },
      "gathered again");
  tell_of_ranges(outlook.changes, state, target);
  return outlook;
}

}  // namespace gyre
