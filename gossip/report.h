#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "ring/ids.h"

namespace gyre {

// What a peer says of itself in every probe and acknowledgement.
struct Report {
  std::string version;
  Epoch epoch = 0;
  uint64_t records = 0;  // Values, not tombstones.
  uint64_t bytes = 0;
  uint32_t requests_per_second = 0;  // From clients, whether they came directly or were forwarded.

  // Its part in a move. It has all that the move gives it once `progress` is 1.
  Epoch move = 0;
  double progress = 0;
  uint64_t moved_bytes = 0;

  bool has_strays = false;  // It still holds records that it no longer owns.
  uint64_t hints = 0;       // Writes that it keeps for replicas that it could not reach.

  uint64_t remains = 0;   // Tombstones and Paxos state.
  Epoch purge_round = 0;  // The last in which it has done its part.

  std::string disk_fault;  // Printable. Empty while its disk works.
  WallTime clock;          // As its probe left.

  // It has built every index of `epoch` but these.
  struct Build {
    TableId index{};
    double progress = 0;
  };
  std::vector<Build> builds;

  // Of the requests that it answered in the last second.
  Duration median_latency{};
  Duration p99_latency{};
};

}  // namespace gyre
