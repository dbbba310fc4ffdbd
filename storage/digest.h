#pragma once

#include <cstdint>

#include "storage/record.h"

namespace gyre {

// Sums over a set of records. Because they are sums, a digest follows each change without a scan, and the
// digest of a range is the sum of its parts': that is the whole Merkle tree.
struct Digest {
  uint64_t hash = 0;
  uint64_t entries = 0;
  uint64_t values = 0;  // The entries that are live.
  uint64_t bytes = 0;

  static Digest of(RecordView record) { return {record.hash(), 1, record.live() ? 1U : 0U, record.size()}; }

  // Tombstones and Paxos state.
  uint64_t remains() const { return entries - values; }

  Digest& operator+=(const Digest& other) {
    return *this = {hash + other.hash, entries + other.entries, values + other.values, bytes + other.bytes};
  }
  Digest& operator-=(const Digest& other) {
    return *this = {hash - other.hash, entries - other.entries, values - other.values, bytes - other.bytes};
  }
  bool operator==(const Digest&) const = default;
};

}  // namespace gyre
