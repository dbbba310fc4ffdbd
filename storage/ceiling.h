// An upper bound on the stamps in each leaf, small enough to stay in the processor's cache. Nearly every
// write is stamped above it, and is then known to be its key's newest with no look at the key.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/fetch_ahead.h"
#include "storage/leaves.h"
#include "storage/stamp.h"

namespace gyre {

class Ceiling {
 public:
  bool is_below(std::string_view key, const Stamp& stamp) const {
    return stamp.epoch == highest_.epoch ? stamp.time > times_[index_of(key)] : stamp.epoch > highest_.epoch;
  }

  void raise(std::string_view key, const Stamp& stamp) {
    if (stamp.epoch < highest_.epoch) return;
    if (stamp.epoch > highest_.epoch) std::ranges::fill(times_, 0);
    highest_ = std::max(highest_, stamp);
    times_[index_of(key)] = std::max(times_[index_of(key)], stamp.time);
  }

  void prefetch(std::string_view key) const { fetch_ahead(&times_[index_of(key)]); }
  const Stamp& highest() const { return highest_; }

 private:
  // Tables share the bounds.
  static size_t index_of(std::string_view key) { return token_at(key) >> (64 - kLeafBits); }

  Stamp highest_;
  std::vector<uint64_t> times_ = std::vector<uint64_t>(size_t{1} << kLeafBits);  // In the highest epoch.
};

}  // namespace gyre
