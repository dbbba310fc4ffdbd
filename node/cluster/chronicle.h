// The last few changes of the cluster state, for the peers that have not yet heard of them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "wire/amendment.h"

namespace gyre {

class Chronicle {
 public:
  void record(const ClusterState& before, const ClusterState& after) {
    if (before.cluster != after.cluster) return amendments_.clear();
    amendments_.push_back({before.epoch, encode_changes(before, after)});
    size_t bytes = 0;
    for (const Amendment& amendment : amendments_) bytes += amendment.changes.size();
    while (amendments_.size() > kMostAmendments || (bytes > kMostBytes && amendments_.size() > 1)) {
      bytes -= amendments_.front().changes.size();
      amendments_.erase(amendments_.begin());
    }
  }

  // Those that lead from that epoch of this cluster to the newest, or none if it does not reach so far back.
  std::span<const Amendment> since(Epoch epoch) const {
    return {std::ranges::find(amendments_, epoch, &Amendment::epoch), amendments_.end()};
  }

 private:
  // The receiver goes through each epoch, so beyond a few it is quicker with the whole state.
  static constexpr size_t kMostAmendments = 8;
  static constexpr size_t kMostBytes = kMiB;

  std::vector<Amendment> amendments_;
};

}  // namespace gyre
