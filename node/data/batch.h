// Reads or writes that take a step together, since they came in one turn and have the same replicas. No
// question has left before the turn ends, so the answers are new enough for all of them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "node/data/job.h"
#include "node/data/round.h"

namespace gyre {

// A version that has no stamp yet.
struct Unstamped {
  RecordKind kind = RecordKind::tombstone;
  std::string value;
  WallTime expires = kNeverExpires;
};

// One read or write.
struct Errand {
  Job job;
  Done done;
  Unstamped draft;
  Record record;      // The newest version that a read has seen, or the one to store.
  bool sent = false;  // That may have reached a replica.

  size_t bytes() const {
    return sizeof(Errand) + job.key.size() + draft.value.size() + (record ? record.bytes().size() : 0);
  }
};

struct Batch {
  enum class Goal : uint8_t { read, write, spread };
  enum class Step : uint8_t { query_highest, query, query_any_quorum, store };

  // What the replicas have said of a key, where one has not had the version that was claimed.
  using Dissent = std::vector<std::pair<PeerId, Stamp>>;

  Goal goal{};
  Step step{};
  const Replicas* replicas = nullptr;  // Of the first errand, in the ticket's epoch.
  Consistency consistency{};
  Instant deadline;
  Ticket ticket;

  std::vector<Errand> errands;
  size_t bytes = 0;

  Round round;
  Read question;
  std::map<uint32_t, Dissent> dissents;  // By errand.
  Stamp highest;
  bool refused = false;

  bool reads_keys() const { return step == Step::query || step == Step::query_any_quorum; }
};

}  // namespace gyre
