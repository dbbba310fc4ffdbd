#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "ring/ids.h"

namespace gyre {

// The sizes of what one peer holds.
struct Measures {
  // One that this peer is the first living replica of.
  struct Tract {
    uint32_t number = 0;
    uint64_t bytes = 0;
    std::string median;  // Only if it is large enough to split.
    uint64_t bytes_before_median = 0;
  };

  Epoch layout = 0;  // Whose tracts these are.
  std::vector<Tract> tracts;
  uint64_t ring_bytes = 0;  // Its copies of the hashed tables,
  double ring_share = 0;    // and the part of the ring that it has copies of.
};

// Where the requests of the last few seconds went.
struct Heat {
  struct Spot {
    std::string position;  // The stored key of a partition key, or the start of a span.
    uint32_t reads = 0;    // In a second.
    uint32_t writes = 0;

    uint32_t requests() const { return reads + writes; }
  };

  std::vector<Spot> keys;
  std::vector<Spot> ranges;
  uint32_t requests = 0;  // For any key, in a second.
};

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

  Measures measures;
  Heat heat;  // Of its own clients' requests.
  uint64_t file_bytes = 0;
  uint32_t newest_protocol = 0;
  bool draining = false;  // It is about to stop, and wants no more requests forwarded to it.
};

}  // namespace gyre
