// A replica's part in each key's Paxos.
//
// What it accepts is a record, so it is synced, moved, repaired and purged like any other. Its promises are
// only in memory, which saves a sync, and keys share them by hash, which bounds that memory: to promise too
// much is always safe. For the same reason a restart need only remember a ceiling above them all.
#pragma once

#include <vector>

#include "node/data/replica.h"

namespace gyre {

class Acceptor {
 public:
  Acceptor(const Context& context, const Replica& replica);

  void on(PeerId from, const Prepare& prepare);
  void on(PeerId from, Accept accept);

 private:
  struct Slot {
    Stamp promised;
    LogPosition accepted_until = 0;
  };

  // Returns the key's slot if it has promised `ballot`, and otherwise tells the proposer why not.
  Slot* promise(PeerId from, Ticket ticket, std::string_view key, const Stamp& ballot);
  void tell(PeerId to, const Prepare& prepare) const;

  const Context& context_;
  const Replica& replica_;
  std::vector<Slot> slots_;  // Made when first needed.
  Stamp ceiling_;
  LogPosition ceiling_saved_at_ = 0;
};

}  // namespace gyre
