// Each table is cut into 16,384 leaves by the top bits of the token, or of the key in a range table. Writes
// are buffered by the leaf, and no piece spans two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include <absl/container/btree_set.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "ring/key.h"

namespace gyre {

inline constexpr int kLeafBits = 14;  // Stored digests depend on it.

// The table and then those bits, so that leaves sort as their keys do.
using LeafId = uint64_t;

inline LeafId leaf_of(TableId table, Token token) {
  return static_cast<LeafId>(table) << kLeafBits | token >> (64 - kLeafBits);
}
inline LeafId leaf_at(std::string_view position) { return leaf_of(table_at(position), token_at(position)); }

inline TableId table_of(LeafId leaf) { return static_cast<TableId>(leaf >> kLeafBits); }
inline std::string leaf_start(LeafId leaf) { return position(table_of(leaf), leaf << (64 - kLeafBits)); }
inline KeyRange leaf_range(LeafId leaf) { return {leaf_start(leaf), leaf_start(leaf + 1)}; }

// A short position may lie before the start of its own leaf, though no stored key lies between the two.
inline std::string within_its_leaf(std::string_view position) {
  return std::max(std::string(position), leaf_start(leaf_at(position)));
}

// These two are for a map of the stretches that leaves are cut into, by where they begin. This returns its
// end if it has none of that leaf.
auto stretch_at(auto& stretches, std::string_view position) {
  const auto next = stretches.upper_bound(position);
  const LeafId leaf = leaf_at(position);
  if (next != stretches.begin() && leaf_at(std::prev(next)->first) == leaf) return std::prev(next);
  return next != stretches.end() && leaf_at(next->first) == leaf ? next : stretches.end();
}

std::string end_of_stretch(const auto& stretches, auto stretch) {
  const LeafId leaf = leaf_at(stretch->first);
  const auto next = std::next(stretch);
  return next != stretches.end() && leaf_at(next->first) == leaf ? next->first : leaf_start(leaf + 1);
}

// Holds only the leaves in use. It is hashed for requests, and ordered for scans.
template <class T>
class LeafMap {
 public:
  const absl::btree_set<LeafId>& ids() const { return ids_; }

  const T* find(LeafId id) const {
    const auto found = values_.find(id);
    return found == values_.end() ? nullptr : &found->second;
  }

  T& operator[](LeafId id) {
    const auto [entry, added] = values_.try_emplace(id);
    if (added) ids_.insert(id);
    return entry->second;
  }

  void erase(LeafId id) {
    values_.erase(id);
    ids_.erase(id);
  }

 private:
  boost::unordered_flat_map<LeafId, T> values_;
  absl::btree_set<LeafId> ids_;
};

}  // namespace gyre
