// The summaries in the disk's map. Each describes exactly what the map holds of one piece, and says how much
// of the log that includes, so a replay applies each write to a piece once. They are written in the same
// transaction as the records:
//
//     key:    local table (4) | 1 (8) | 0 (2) | where the piece begins
//     value:  hash (8) | entries (8) | values (8) | bytes (8) | first expiry (8) | checkpointed (8)
//
// Pieces are cut and joined in memory at any time. The stored ones follow when a checkpoint takes them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>

#include "storage/ceiling.h"
#include "storage/disk.h"
#include "storage/summaries.h"

namespace gyre {

class StoredSummaries {
 public:
  // Fills `summaries`, which are empty.
  StoredSummaries(Disk& disk, Summaries& summaries);

  // Over the values and tombstones that were in the map at the start. It is as low in each leaf as that
  // leaf's last checkpoint, so that a replay need look up few of its records. Only one call gets it.
  Ceiling take_ceiling() { return std::move(ceiling_); }
  // The map has all of the key's writes from before this, and none from after.
  LogPosition checkpointed(std::string_view key) const;

  // The rest make up one checkpoint, while no other is under way. This is for each piece that it takes, in
  // order, with all of its changes up to `now`. Returns how many bytes it had to read.
  uint64_t put(const Piece& piece, LogPosition now, const Stamp& highest);
  // Forgets the empty leaves that have no changes waiting, once no replay can reach what they held.
  void forget_emptied(LogPosition needed_from, const std::function<bool(LeafId)>& has_changes);
  // Sorted.
  std::vector<Record> take_records();

 private:
  using Map = absl::btree_map<std::string, LogPosition, std::less<>>;

  uint64_t cut_at(std::string_view border);
  Digest digest_from(std::string_view begin) const;
  void write(std::string_view begin, const Summary& summary, LogPosition checkpointed);
  void erase(Map::iterator first, Map::iterator end);

  Disk& disk_;
  Summaries& summaries_;
  Map checkpointed_;  // By where the pieces begin.
  std::set<std::pair<LogPosition, LeafId>> emptied_;
  std::map<std::string, Record, std::less<>> changes_;
  Ceiling ceiling_;
  Stamp highest_;  // Of the checkpoint that is being made up.
};

}  // namespace gyre
