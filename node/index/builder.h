// Brings this peer's store level with the indexes in the cluster's state. Writes keep an index from the epoch
// that makes it, so a build need only go once through what was here before.
//
// For a global index, each replica posts the entries of all that it holds, since it may have the only copy of
// a write that is yet to spread. Until it has, it lets no other peer sync that table from it. That could hold
// up a move for ever, so a move suspends a build, and the build then begins again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "node/index/poster.h"

namespace gyre {

// Whether this peer must keep the table's records from a range sync.
bool withholds(const Context& context, const Table& table);

class Builder {
 public:
  Builder(const Context& context, Poster& poster)
      : context_(context), poster_(poster), wanted_(context.store.indexes()) {}

  void epoch_changed();
  void tick();
  std::vector<Report::Build> builds() const;

 private:
  struct Build {
    KeyRange rest;
    std::string posted_to;  // Where to go on from if a posting fails.
    size_t posting = 0;
    bool failed = false;
    std::optional<LogPosition> read_by;
  };

  // These return whether the build is complete.
  bool index_some(const HeldIndex& index, Build& build);
  bool post_some(const HeldIndex& index, const std::shared_ptr<Build>& build);
  void clear_some();

  const Context& context_;
  Poster& poster_;
  std::vector<HeldIndex> wanted_;
  std::map<std::pair<TableId, Epoch>, std::shared_ptr<Build>> builds_;
  std::optional<std::string> clearing_ = entry_prefix(TableId::local);
};

}  // namespace gyre
