// This peer's part in the rounds that let tombstones go.
//
// A tombstone can go once every replica has it, and nothing older can ever arrive again. That is shown by
// evidence, never by a timer. A round is an epoch, and it ends when *every* member has delivered its hints,
// dropped its strays, concluded its half-done proposals and synced from all its neighbours. Writes from
// before the previous round are given up as it begins. So, for a tombstone from before round 1:
//
//   in round 1  it reaches some replica, if it was a hint or a proposal, and so do older versions;
//   in round 2  no older write is left under way, and every replica gets it;
//   in round 3  proposals that were built on an older version, before that, are concluded.
//
// The horizon then moves up to round 1. A move begins the count again.
#pragma once

#include <optional>

#include "node/atomic/transactor.h"
#include "node/data/hints.h"
#include "node/sync/handover.h"
#include "node/sync/tour.h"
#include "node/upkeep/piece_walk.h"

namespace gyre {

class Purger {
 public:
  Purger(const Context& context, Syncs& syncs, Transactor& transactor, const Hints& hints,
         const Handover& handover)
      : context_(context), syncs_(syncs), transactor_(transactor), hints_(hints), handover_(handover) {}

  // The last round in which this peer has done all of that.
  Epoch finished_round() const { return finished_; }
  void tick();

 private:
  void begin();
  void conclude_some();
  bool is_half_done(RecordView proposal) const;

  const Context& context_;
  Syncs& syncs_;
  Transactor& transactor_;
  const Hints& hints_;
  const Handover& handover_;

  Epoch round_ = 0;
  Epoch finished_ = 0;
  std::optional<Tour> tour_;
  PieceWalk walk_{context_.store};
  size_t concluding_ = 0;
  bool failed_ = false;
  Instant retry_at_{};
};

}  // namespace gyre
