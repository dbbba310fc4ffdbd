#include "ring/layout.h"

#include <optional>
#include <utility>

namespace gyre {
namespace {

// What lay partly in the range keeps its other parts.
template <class T>
void overwrite(std::vector<T>& sorted, const KeyRange& range, std::optional<T> with) {
  const std::span<const T> met = within(sorted, range);
  std::vector<T> parts;
  if (!met.empty() && met.front().range.begin < range.begin)
    parts.emplace_back(met.front()).range.end = range.begin;
  if (with) parts.push_back(std::move(*with));
  if (!met.empty() && met.back().range.end > range.end)
    parts.emplace_back(met.back()).range.begin = range.end;
  const auto first = sorted.begin() + (met.data() - sorted.data());
  sorted.insert(sorted.erase(first, first + std::ssize(met)), parts.begin(), parts.end());
}

}  // namespace

void Directory::pin(const KeyRange& range, Peers peers) {
  std::ranges::sort(peers);
  peers.erase(std::ranges::unique(peers).begin(), peers.end());
  overwrite(pins, range, peers.empty() ? std::nullopt : std::optional(Pin{range, peers}));
}

void Directory::replace_peer(PeerId old, PeerId heir) {
  for (Pin each : std::vector(pins)) {
    std::ranges::replace(each.peers, old, heir);
    pin(each.range, each.peers);
  }
}

void Directory::spread(const KeyRange& range, uint32_t buckets) {
  overwrite(spreads, range, buckets == 1 ? std::nullopt : std::optional(Spread{range, buckets}));
}

}  // namespace gyre
