// Says when a sync of the log is worth putting off. A sync costs as much as dozens of writes do, and writers
// that were answered together soon come back, but not at the same instant. To sync for the first few of them
// would make the others wait for it, and double the syncs. So while there have lately been several, the log
// waits for nearly as many, for a few times as long as a sync takes. A lone writer never waits.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/time.h"

namespace gyre {

class Pacer {
 public:
  static constexpr Duration kLongestWait = 1ms;

  // How much longer to wait, with so many records in hand.
  Duration patience(size_t records, Instant now) const {
    if (expected_ < kFewest || static_cast<double>(records) >= expected_ * kEnough) return 0s;
    return std::max<Duration>(ended_ + std::min(kSyncsWaited * usual_, kLongestWait) - now, 0s);
  }

  void synced(size_t records, Instant began, Instant ended) {
    const double fading = records == 1 ? 0.5 : 0.95;
    expected_ = std::clamp(static_cast<double>(records), expected_ * fading, kMost);
    usual_ += (std::min(ended - began, kLongestWait) - usual_) / 8;
    ended_ = ended;
  }

 private:
  static constexpr double kFewest = 4;
  static constexpr double kMost = 64;  // With so many, the sync is a small part of the cost.
  static constexpr double kEnough = 0.9;
  static constexpr int kSyncsWaited = 3;

  double expected_ = 0;
  Duration usual_{};
  Instant ended_{};
};

}  // namespace gyre
