// One pass over the leaves whose summaries show that they have work, a little at a time. One key with many
// sort keys may make a leaf far too large to read in one go.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "storage/store.h"

namespace gyre {

class LeafWalk {
 public:
  explicit LeafWalk(Store& store) : store_(store) {}

  void begin() {
    next_ = 0;
    rest_ = {};
  }
  bool done() const { return !next_; }

  // Visits at most about so many bytes of one leaf. Returns the leaf if that was the last of it.
  std::optional<LeafId> step(size_t bytes, const std::function<bool(LeafId, const Summary&)>& has_work,
                             const std::function<void(RecordView)>& visit) {
    if (rest_.empty()) {
      next_ = store_.summaries().next(*next_, has_work);
      if (!next_) return std::nullopt;
      rest_ = leaf_range(*next_);
      entered_at_ = store_.synced();
    }
    store_.scan_some(rest_, bytes, visit);
    return rest_.empty() ? std::optional((*next_)++) : std::nullopt;
  }

  // Whether nothing can have been written behind it, in the leaf that it has just left.
  bool saw_all() const { return store_.synced() == entered_at_; }

 private:
  Store& store_;
  std::optional<LeafId> next_;
  KeyRange rest_;
  LogPosition entered_at_ = 0;
};

}  // namespace gyre
