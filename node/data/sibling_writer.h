// Puts and deletes in a table that keeps conflicts.
//
// Whoever learns of a write takes it to mean that all earlier writes of its actor are known too. So a replica
// first syncs the write into its own copy, which has those, and then spreads that whole copy. Its actor
// changes whenever it may have dropped its copy. A peer with no copy uses a new actor each time.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "node/data/coordinator.h"
#include "node/data/hints.h"
#include "storage/siblings.h"

namespace gyre {

class SiblingWriter {
 public:
  SiblingWriter(const Context& context, Coordinator& coordinator, Hints& hints)
      : context_(context), coordinator_(coordinator), hints_(hints) {}

  // A put that has no `replaced` replaces nothing, and such a delete all that it finds.
  void start(Job job, Unstamped draft, std::optional<VersionVector> replaced, Done done);
  size_t bytes_in_flight() const { return bytes_; }

 private:
  struct Change {
    Job job;
    Unstamped draft;
    std::optional<VersionVector> replaced;
    Done done;
    Record alone;  // The write by itself, if this peer has no copy to add it to.
  };
  struct Load {
    size_t siblings = 0;
    size_t bytes = 0;
  };

  void add(const std::shared_ptr<Change>& change, const Record& found);
  bool has_room(const std::string& key, const Siblings& before, const Siblings& write) const;
  void spread(const std::shared_ptr<Change>& change);

  const Context& context_;
  Coordinator& coordinator_;
  Hints& hints_;
  std::map<std::string, Load> unsynced_;
  size_t bytes_ = 0;
};

}  // namespace gyre
