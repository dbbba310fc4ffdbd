// This peer's part in a move. For each changing span that it will hold, it syncs from a read quorum of the
// current replicas. They serve that only once they have stored the moving epoch, so between them they have
// every write that was acknowledged before it; later writes reach a quorum of the next replicas themselves.
#pragma once

#include <deque>
#include <list>
#include <memory>

#include "node/context.h"
#include "node/sync/range_sync.h"

namespace gyre {

class Mover {
 public:
  Mover(const Context& context, Syncs& syncs) : context_(context), syncs_(syncs) {}

  void epoch_changed();
  void advance();
  void describe(Report& report) const;

 private:
  struct Task {
    Span span;
    Peers synced;
    size_t failures = 0;
    std::shared_ptr<const RangeSync> sync;
  };

  void collect();
  void launch();
  std::optional<PeerId> choose_source(const Task& task) const;

  const Context& context_;
  Syncs& syncs_;
  Epoch move_ = 0;
  std::deque<Task> waiting_;
  std::list<Task> running_;
  Instant stuck_until_{};
  double total_share_ = 0;
  double done_share_ = 0;
  uint64_t moved_bytes_ = 0;
};

}  // namespace gyre
