// Keeps this peer's copies level with the other replicas'. It pulls from one neighbour after another, for
// ever, and at once when it starts or when either of them has been away.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "node/context.h"
#include "node/sync/range_sync.h"

namespace gyre {

class Repair {
 public:
  Repair(const Context& context, Syncs& syncs) : context_(context), syncs_(syncs) {}

  void epoch_changed();
  // `peer` may be this one.
  void returned(PeerId peer);
  void tick();

 private:
  void hurry(PeerId peer);
  void start(PeerId source);

  const Context& context_;
  Syncs& syncs_;
  std::vector<PeerId> neighbours_;
  std::deque<PeerId> urgent_;
  size_t turn_ = 0;
  Epoch placed_in_ = 0;
  Instant rested_since_{};
  LogPosition written_before_rest_ = 0;
  std::shared_ptr<const RangeSync> sync_;
};

}  // namespace gyre
