// An operator's requests. Unless it says otherwise, each is answered with a Status, as soon as the cluster
// has agreed on the change: any move that this causes comes afterwards.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "ring/cluster_state.h"

namespace gyre {

struct Inspect {};

// The peer that receives this hands over its data and exits.
struct Leave {};

struct Remove {
  std::vector<PeerId> peers;
  bool force = false;  // Give up whatever only they hold. Those that still answer simply leave.
};

struct Reweigh {
  PeerId peer{};
  double weight = 1;
};

struct Configure {
  std::optional<uint32_t> replicas;
  std::optional<Duration> evict_after;
  std::optional<uint64_t> transfer_bytes_per_second;
  std::optional<Rebalance> rebalance;
  std::optional<uint64_t> range_bytes;
};

// Works out the move for all that is staged, and keeps it as the state's `blueprint`. There is none if
// nothing is staged, or while a move runs.
struct ShowPlan {};
struct Commit {
  Epoch plan = 0;  // The blueprint's id, or zero for whichever was shown last.
};
// Drops the blueprint or takes back the running move, and withdraws the leaves, weights, replica count, pins
// and spreads that it was for.
struct Cancel {};

// These six concern the request's table. Creating what exists, in just this form, is done at once.
struct CreateTable {
  Conflicts conflicts = Conflicts::latest;
  std::optional<Duration> ttl;
  SortKey sort_key = SortKey::none;
  Partitioning partitioning = Partitioning::hash;
  std::vector<std::string> split_at;
};
struct DropTable {};
// The index is built afterwards, and a Status says when it is ready.
struct CreateIndex {
  std::string name;
  std::string field;
  bool global = false;
  Partitioning partitioning = Partitioning::hash;
};
struct DropIndex {
  std::string name;
};
struct PinKeys {
  std::vector<std::string> keys;
  std::vector<PeerId> peers;  // None unpins them.
};
// One partition key, or else a range of a range table's keys.
struct SpreadKeys {
  std::optional<std::string> partition;
  std::optional<std::string> from;  // Inclusive.
  std::optional<std::string> to;    // Exclusive.
  uint32_t buckets = 1;             // One gathers them again.
};

// Only the hash of a token ever travels this way.
struct CreateToken {
  Grant grant;
};
struct RevokeToken {
  std::string name;
};

// The last two concern only the peer that receives them. The first request with an id begins the work, and
// each is answered at once with how far that has come. It is given up if nobody asks for ten seconds.

// It checks its own records, and compares them with every other replica's.
struct Audit {
  uint64_t id = 0;
  bool repair = false;  // Fetch what is missing here, and don't only count it.
};

struct Findings {
  struct Example {
    std::string table;
    std::string key;
    std::string index;  // If the key is missing from one.
  };

  bool done = false;
  double progress = 0;
  uint64_t records = 0;  // That this peer holds.
  // Versions that another replica had and this peer lacked, and missing index entries.
  uint64_t differences = 0;
  std::vector<Example> examples;     // The first few of those.
  std::vector<Address> unreachable;  // Replicas that it could not compare with.
};

// It writes its data file anew, without the free pages.
struct Compact {
  uint64_t id = 0;
};

struct Compaction {
  bool done = false;
  double progress = 0;
  uint64_t bytes_before = 0;
  uint64_t bytes_after = 0;
};

}  // namespace gyre
