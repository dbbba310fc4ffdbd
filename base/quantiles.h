#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace gyre {

// Gives any quantile of some durations, from buckets that split each power of two in `kSplit`. So it is right
// to within one part in twice that. Nothing here allocates.
template <size_t kSplit>
class Quantiles {
 public:
  void add(Duration duration) {
    duration = std::clamp(duration, Duration(), kLongest);
    const auto micros = static_cast<uint64_t>(duration.count());
    const uint64_t shift = std::bit_width(micros / (2 * kSplit));
    ++counts_[shift * kSplit + (micros >> shift)];
    ++count_;
    most_ = std::max(most_, duration);
  }

  uint64_t count() const { return count_; }
  // These are zero if there are none.
  Duration most() const { return most_; }
  Duration quantile(double share) const {
    const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
    size_t bucket = 0;
    for (uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++bucket];
    const size_t shift = std::max<size_t>(bucket / kSplit, 1) - 1;
    return std::min(Duration(((2 * (bucket - shift * kSplit) + 1) << shift) / 2), most_);
  }

 private:
  static constexpr Duration kLongest = 24h;

  std::array<uint64_t, kSplit * std::bit_width(uint64_t{kLongest.count()})> counts_{};
  uint64_t count_ = 0;
  Duration most_{};
};

}  // namespace gyre
