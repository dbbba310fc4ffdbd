// What all peers agree on. Each state is chosen by Paxos among the voters of the one before it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "ring/ids.h"
#include "ring/layout.h"

namespace gyre {

// A role records an intent. The move that carries it out follows once it can.
enum class Role : uint8_t {
  joining,  // Admitted, and has not yet taken its share.
  member,
  leaving,  // Asked to go. It exits once it has handed over its data.
  evicted,  // Stayed dead for too long. Its copies are being made anew.
  lost,     // Given up by force. It counts in no quorum.
  router,   // Serves clients, and holds no data.
};

inline bool is_weight(double weight) { return weight >= kMinWeight && weight <= kMaxWeight; }

struct Member {
  PeerId id{};
  Address address;
  double weight = 1;
  std::string zone;
  Role role = Role::joining;
  PeerId replaces = PeerId::none;  // A dead member that goes in the same move that this one joins in.

  bool operator==(const Member&) const = default;
};

enum class Rebalance : uint8_t {
  automatic,
  manual,  // Joins, leaves, evictions, splits, weights and the replica count wait for an operator's commit.
};

struct Settings {
  uint32_t replicas = 3;
  Duration evict_after = 30s;
  uint64_t transfer_bytes_per_second = 400'000'000;  // For each peer, while it has no clients to serve.

  Rebalance rebalance = Rebalance::automatic;
  uint64_t range_bytes = 4'000'000;  // A range splits past this, or later in a table that has ranges enough.

  // What is wrong with these settings, if anything.
  std::optional<std::string> fault() const;
  bool operator==(const Settings&) const = default;
};

struct Move {
  Epoch since = 0;  // Names the move: other changes may add epochs while it runs.
  Layout target;

  bool operator==(const Move&) const = default;
};

// A move that an operator has been shown, and may commit.
struct Blueprint {
  Epoch from = 0;  // The layout that it starts from.
  Layout target;

  Epoch id() const { return target.since; }
  bool operator==(const Blueprint&) const = default;
};

// Each includes those before it.
enum class Clearance : uint8_t { read, write, admin };

// What the cluster knows of a client's token.
struct Grant {
  std::string name;
  Clearance clearance = Clearance::read;
  std::string hash;
  bool revoked = false;

  bool operator==(const Grant&) const = default;
};

enum class Conflicts : uint8_t {
  latest,  // One value for each key, linearizably.
  keep,    // Writes that did not see each other stand side by side, as siblings.
};

enum class SortKey : uint8_t { none, text, number };
enum class Partitioning : uint8_t { hash, range };

inline constexpr size_t kMaxTables = 128;        // A global index counts as one.
inline constexpr size_t kMaxIndexes = 16;        // Of one table.
inline constexpr size_t kMaxSplitPoints = 1000;  // Of all tables together.
inline constexpr Duration kMaxTtl = std::chrono::years(100);

struct Index {
  TableId id{};  // From the same count as the tables'.
  std::string name;
  std::string field;
  bool global = false;  // Its entries are then the records of a table with this id.
  Epoch since = 0;      // In which its last build began.
  bool ready = false;

  bool ordered() const { return is_ordered(id); }  // Global, and partitioned by ranges of terms.
  bool operator==(const Index&) const = default;
};

struct Table {
  TableId id{};
  std::string name;  // Empty for the entries of a global index, which users never see.
  Conflicts conflicts = Conflicts::latest;
  std::optional<Duration> ttl;  // For writes that give none.

  SortKey sort_key = SortKey::none;
  std::vector<Index> indexes;
  std::vector<std::string> split_at;  // Sorted keys at which a range always begins.

  bool ordered() const { return is_ordered(id); }
  bool hidden() const { return name.empty(); }
  bool has_global_index() const { return std::ranges::any_of(indexes, &Index::global); }
  const Index* find(TableId index) const;
  const Index* index_named(std::string_view wanted) const;
  // When a value that is written now expires, given the ttl of its request.
  WallTime expiry(WallTime now, std::optional<Duration> requested) const;
  bool operator==(const Table&) const = default;
};

// How far the purging of tombstones has come. node/upkeep/purger.h has the argument.
struct Purge {
  std::vector<Epoch> rounds;  // In which the last three began, since the ring last changed.
  bool running = false;       // The last of them has not finished.
  Epoch fence = 0;            // Writes from before this may no longer be sent.
  Epoch horizon = 0;          // Tombstones and Paxos state from before this can go.

  void begin_round(Epoch epoch);
  void finish_round();
  void start_over();
  bool operator==(const Purge&) const = default;
};

struct ClusterState {
  ClusterId cluster{};
  std::vector<ClusterId> ancestors;  // The clusters from whose survivors this one was founded.
  Epoch epoch = 0;
  Settings settings;
  std::vector<Member> members;  // Sorted by id. Every holder of either ring is among them.
  std::vector<PeerId>
      founders;  // On the founder's --join list, and not yet in. Their joins are never staged.
  Layout layout;
  std::optional<Move> move;
  Directory directory;  // As the operator wants it. The next move carries it out.
  std::optional<Blueprint> blueprint;
  std::vector<Table> tables{{TableId::standard, "default"}};  // Sorted by id.
  TableId last_table = TableId::standard;  // Counts the ids, so that none is given out again.
  Purge purge;
  std::vector<Grant> grants;
  uint32_t protocol = 1;  // Every member supports it, and so the formats that it brings may be used.

  const Member* find(PeerId id) const;
  Member* find(PeerId id);
  const Table* find(TableId id) const;
  Table* find(TableId id);
  const Index* find(TableId table, TableId index) const;
  const Table* table_named(std::string_view name) const;
  // The holders of tokens that are not lost.
  std::vector<PeerId> voters() const;
  // Whether a peer that is in that cluster and epoch should take this state instead.
  bool supersedes(ClusterId other_cluster, Epoch other_epoch) const;
  bool supersedes(const ClusterState& other) const { return supersedes(other.cluster, other.epoch); }

  // It begins in the next epoch, or is done then if no copies change hands.
  void begin_move(Layout target);
  // The two ends of a move. Both are safe for the data, since it had a quorum in both layouts throughout.
  void settle_move();
  void cancel_move();
  // After any edit, which may have taken away what it refers to.
  void drop_stale_blueprint();
  // Has the next epoch begin their builds again: those that are not ready, or all.
  void rebuild_global_indexes(bool even_if_ready);

  bool operator==(const ClusterState&) const = default;
};

// By its address or the start of its id. Throws std::invalid_argument unless that names exactly one.
const Member& find_member(const ClusterState& state, std::string_view name);

using SharedState = std::shared_ptr<const ClusterState>;

}  // namespace gyre
