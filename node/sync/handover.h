// Gets rid of strays: records in spans that this peer no longer holds. It may have the only copy of some,
// such as a write at consistency one. So it offers them to the span's replicas, each of which syncs from it
// and says so, and it drops a span's strays once a quorum has. A new epoch begins all of this again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "node/context.h"
#include "node/sync/range_sync.h"

namespace gyre {

class Handover {
 public:
  Handover(const Context& context, Syncs& syncs) : context_(context), syncs_(syncs) {}

  bool has_strays() const { return !strays_ || !strays_->empty() || context_.store.synced() < dropped_; }

  void on(PeerId from, const Offer& offer);
  void on(PeerId from, const Taken& taken);
  void epoch_changed();
  void advance();

 private:
  void confirm_taken();
  std::optional<std::vector<Span>> find_strays() const;
  void offer();
  void drop_some();

  const Context& context_;
  Syncs& syncs_;

  std::optional<std::vector<Span>> strays_;  // Unknown until the epoch is saved.
  std::set<PeerId> takers_;
  Instant next_offer_{};
  LogPosition dropped_ = 0;

  std::map<PeerId, std::shared_ptr<const RangeSync>> taking_;
  std::set<PeerId> taken_from_;
};

}  // namespace gyre
