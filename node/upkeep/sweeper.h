// Gives space back without any client's help: it expires records, drops what is past the purge's horizon,
// and empties dropped tables. Summaries tell it which pieces to read, so an idle peer reads none. It also
// scrubs, slowly, so that damage is found in records that nobody asks for.
#pragma once

#include <cstddef>
#include <optional>

#include "node/atomic/transactor.h"
#include "node/index/index_check.h"
#include "node/upkeep/piece_walk.h"

namespace gyre {

class Sweeper {
 public:
  Sweeper(const Context& context, Transactor& transactor) : context_(context), transactor_(transactor) {}

  void tick();
  // When the last pass to have ended began. What could be dropped by then has been.
  Instant swept_as_of() const { return swept_as_of_; }

 private:
  void scrub_some();
  void sweep_some();
  bool has_work(TableId table, const Summary& summary) const;
  void sweep(RecordView record);
  void expire(RecordView record);
  bool was_dropped(TableId table) const;

  const Context& context_;
  Transactor& transactor_;

  PieceWalk walk_{context_.store};
  Instant pass_began_{};
  Instant swept_as_of_{};
  Instant next_pass_{};
  WallTime pass_time_;
  Epoch swept_horizon_ = 0;
  bool purging_ = false;  // In this pass.
  size_t expiring_ = 0;
  LogPosition written_ = 0;

  KeyRange unscrubbed_;
  std::optional<IndexCheck> index_check_;
  Instant next_scrub_{};
};

}  // namespace gyre
