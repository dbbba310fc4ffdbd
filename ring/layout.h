// Who holds what: the ring, and the tracts of keys that are placed apart from it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ring/ring.h"
#include "ring/salts.h"

namespace gyre {

inline constexpr size_t kMaxDirectives = 1000;  // Pins and spreads together.

// The records of one partition key go to these peers. If they are fewer than the replicas, or some are gone,
// others keep the remaining copies.
struct Pin {
  KeyRange range;
  Peers peers;  // Sorted.

  bool operator==(const Pin&) const = default;
};

// The records of a partition key, or of a range of keys, are dealt to so many sets of replicas.
struct Spread {
  KeyRange range;
  uint32_t buckets = 2;

  bool operator==(const Spread&) const = default;
};

// An operator's exceptions. Each list is sorted, and its ranges do not overlap.
struct Directory {
  std::vector<Pin> pins;
  std::vector<Spread> spreads;

  // No peers, or one bucket, takes the exception away.
  void pin(const KeyRange& range, Peers peers);
  void spread(const KeyRange& range, uint32_t buckets);
  void replace_peer(PeerId old, PeerId heir);
  size_t size() const { return pins.size() + spreads.size(); }
  bool operator==(const Directory&) const = default;
};

// Keys whose replicas are listed, and not found on the ring: a range of a range table, or a key that is
// pinned or spread.
struct Tract {
  KeyRange range;
  std::vector<Peers> buckets;  // One, unless it is spread.

  bool has_part_on(PeerId peer) const {
    return std::ranges::any_of(buckets,
                               [&](const Peers& peers) { return std::ranges::count(peers, peer) != 0; });
  }
  bool operator==(const Tract&) const = default;
};

struct Layout {
  Ring ring;
  Directory directory;        // As far as it has been carried out.
  std::vector<Tract> tracts;  // Sorted. They cover all of each range table, and their peers hold tokens.
  Epoch since = 0;            // In which it was made, and so its name.

  bool operator==(const Layout&) const = default;
};

// Of pins, spreads or tracts: those that meet the range.
template <class T>
std::span<const T> within(const std::vector<T>& sorted, const KeyRange& range) {
  const auto first =
      std::ranges::partition_point(sorted, [&](const T& each) { return each.range.end <= range.begin; });
  return {first, std::partition_point(first, sorted.end(),
                                      [&](const T& each) { return each.range.begin < range.end; })};
}

// The one that has the position, or null.
template <class T>
const T* covering(const std::vector<T>& sorted, std::string_view position) {
  const auto found =
      std::ranges::partition_point(sorted, [&](const T& each) { return each.range.end <= position; });
  return found != sorted.end() && found->range.begin <= position ? &*found : nullptr;
}

}  // namespace gyre
