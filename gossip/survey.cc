#include "gossip/survey.h"

#include <algorithm>
#include <map>

namespace gyre {
namespace {

std::vector<Heat::Spot> hottest(const ClusterState& state, std::span<const Report* const> reports,
                                std::vector<Heat::Spot> Heat::* kind) {
  std::map<std::string_view, Heat::Spot> sums;
  for (const Report* report : reports) {
    for (const auto& [position, reads, writes] : report->heat.*kind) {
      if (state.find(table_at(position)) == nullptr) continue;
      Heat::Spot& sum = sums.try_emplace(position, Heat::Spot{position}).first->second;
      sum.reads += reads;
      sum.writes += writes;
    }
  }
  std::vector<Heat::Spot> spots;
  spots.reserve(sums.size());
  for (auto& [position, sum] : sums) spots.push_back(std::move(sum));
  std::ranges::stable_sort(spots, std::greater(), &Heat::Spot::requests);
  return spots;
}

}  // namespace

Sizes sizes_from(const ClusterState& state, std::span<const Report* const> reports) {
  const Layout& layout = state.layout;
  Sizes sizes{.complete = true};
  std::vector<const Measures::Tract*> measured(layout.tracts.size());
  double ring_share = 0;
  for (const Report* report : reports) {
    sizes.ring_bytes += report->measures.ring_bytes;
    ring_share += report->measures.ring_share;
    if (report->measures.layout != layout.since) continue;
    for (const Measures::Tract& tract : report->measures.tracts) {
      if (tract.number < measured.size()) measured[tract.number] = &tract;
    }
  }
  if (ring_share > 0)
    sizes.ring_bytes = static_cast<uint64_t>(static_cast<double>(sizes.ring_bytes) / ring_share);

  for (size_t number = 0; number < measured.size(); ++number) {
    const KeyRange& range = layout.tracts[number].range;
    const Measures::Tract* tract = measured[number];
    sizes.complete = sizes.complete && tract != nullptr;
    if (tract == nullptr) continue;
    if (!is_ordered(table_at(range.begin))) sizes.ring_bytes -= std::min(sizes.ring_bytes, tract->bytes);
    if (tract->median > range.begin && tract->median < range.end) {
      sizes.extents.push_back({{range.begin, tract->median}, tract->bytes_before_median});
      sizes.extents.push_back({{tract->median, range.end}, tract->bytes - tract->bytes_before_median});
    } else {
      sizes.extents.push_back({range, tract->bytes});
    }
  }
  return sizes;
}

Heat heat_from(const ClusterState& state, std::span<const Report* const> reports) {
  Heat heat{hottest(state, reports, &Heat::keys), hottest(state, reports, &Heat::ranges)};
  for (const Report* report : reports) heat.requests += report->heat.requests;
  return heat;
}

}  // namespace gyre
