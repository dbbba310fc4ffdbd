// What is known of each leaf without reading it. Summaries follow every change, and a checkpoint stores
// those of its leaves in the same transaction as their records.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/time.h"
#include "storage/digest.h"
#include "storage/disk.h"
#include "storage/leaves.h"
#include "storage/pieces.h"

namespace gyre {

struct Summary {
  Digest digest;
  WallTime first_expiry = kNeverExpires;  // Nothing in the leaf expires sooner.
  LogPosition checkpointed = 0;           // The map has all of the leaf's records from before this.
};

class Summaries {
 public:
  Summaries(Disk& disk, size_t piece_bytes);

  // Either may be nothing.
  void replace(std::optional<RecordView> before, std::optional<RecordView> after);
  void set_first_expiry(LeafId leaf, WallTime time);
  // For a checkpoint of the leaf as it is now. No record if the leaf has no summary.
  Record to_record(LeafId leaf, LogPosition now, const Stamp& highest) const;
  // No value or tombstone that was in the map at the start has a higher stamp.
  const Stamp& highest() const { return highest_; }

  const Summary* find(LeafId leaf) const { return leaves_.find(leaf); }
  // The first leaf from `from` on that holds anything and passes `test`.
  std::optional<LeafId> next(LeafId from, const std::function<bool(LeafId, const Summary&)>& test) const;
  Digest sum(LeafId first, LeafId end) const;
  Pieces& pieces() { return pieces_; }
  const std::map<TableId, Digest>& tables() const { return tables_; }
  bool anything_expires() const { return expiring_leaves_ > 0; }
  // Of the users' tables.
  const Digest& total() const { return total_; }

 private:
  void add(std::string_view position, const Digest& change);

  LeafMap<Summary> leaves_;
  Pieces pieces_;
  std::map<TableId, Digest> tables_;
  Digest total_;
  Stamp highest_;
  size_t expiring_leaves_ = 0;
};

// Throws DamageError unless the record is intact.
RecordView verified(RecordView record);

}  // namespace gyre
