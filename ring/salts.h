// A second hash gives each record one of 64 salts. The records of one busy interval of keys can so be dealt
// to several sets of replicas, with no change to their stored keys.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "ring/key.h"

namespace gyre {

inline constexpr uint32_t kSalts = 64;

// A key's Paxos state has the key's own salt.
uint32_t salt_of(std::string_view stored);

// A set of them.
struct Salts {
  uint64_t bits = ~uint64_t{0};

  bool all() const { return *this == Salts(); }
  bool has(uint32_t salt) const { return (bits >> salt & 1) != 0; }
  bool cover(std::string_view stored) const { return all() || has(salt_of(stored)); }
  double fraction() const { return static_cast<double>(std::popcount(bits)) / kSalts; }
  bool operator==(const Salts&) const = default;
};

// Each of `buckets` has a run of the salts, so that doubling their number cuts each in two.
inline size_t bucket_of(uint32_t salt, size_t buckets) { return salt * buckets / kSalts; }
Salts salts_of(size_t bucket, size_t buckets);

// The records of a range that have one of these salts.
struct Scope {
  KeyRange range;
  Salts salts;

  bool operator==(const Scope&) const = default;
};

}  // namespace gyre
