#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ring/salts.h"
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

class DigestsBySalt {
 public:
  void add(std::string_view key, const Digest& change) { digests_[salt_of(key)] += change; }

  Digest of(Salts salts) const {
    Digest sum;
    for (uint32_t salt = 0; salt < kSalts; ++salt) {
      if (salts.has(salt)) sum += digests_[salt];
    }
    return sum;
  }

  void operator+=(const DigestsBySalt& other) {
    for (uint32_t salt = 0; salt < kSalts; ++salt) digests_[salt] += other.digests_[salt];
  }
  void operator-=(const DigestsBySalt& other) {
    for (uint32_t salt = 0; salt < kSalts; ++salt) digests_[salt] -= other.digests_[salt];
  }

 private:
  std::array<Digest, kSalts> digests_;
};

}  // namespace gyre
