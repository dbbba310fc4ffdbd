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
#include "ring/ring.h"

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

struct Settings {
  uint32_t replicas = 3;
  Duration evict_after = 30s;
  uint64_t transfer_bytes_per_second = 400'000'000;  // For each peer, while it has no clients to serve.

  // What is wrong with these settings, if anything.
  std::optional<std::string> fault() const;
  bool operator==(const Settings&) const = default;
};

struct Move {
  Epoch since = 0;  // Names the move: other changes may add epochs while it runs.
  Ring target;

  bool operator==(const Move&) const = default;
};

enum class Conflicts : uint8_t {
  latest,  // One value for each key, linearizably.
  keep,    // Writes that did not see each other stand side by side, as siblings.
};

enum class SortKey : uint8_t { none, text, number };

inline constexpr size_t kMaxTables = 128;  // A global index counts as one.
inline constexpr size_t kMaxIndexes = 16;  // Of one table.
inline constexpr Duration kMaxTtl = std::chrono::years(100);

struct Index {
  TableId id{};  // From the same count as the tables'.
  std::string name;
  std::string field;
  bool global = false;  // Its entries are then the records of a table with this id.
  Epoch since = 0;      // In which its last build began.
  bool ready = false;

  bool operator==(const Index&) const = default;
};

struct Table {
  TableId id{};
  std::string name;  // Empty for the entries of a global index, which users never see.
  Conflicts conflicts = Conflicts::latest;
  std::optional<Duration> ttl;  // For writes that give none.

  SortKey sort_key = SortKey::none;
  std::vector<Index> indexes;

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
  Ring ring;
  std::optional<Move> move;
  std::vector<Table> tables{{TableId::standard, "default"}};  // Sorted by id.
  TableId last_table = TableId::standard;                     // An id is never given out again.
  Purge purge;

  const Member* find(PeerId id) const;
  Member* find(PeerId id);
  const Table* find(TableId id) const;
  Table* find(TableId id);
  const Index* find(TableId table, TableId index) const;
  const Table* table_named(std::string_view name) const;
  // The holders of `ring` that are not lost.
  std::vector<PeerId> voters() const;
  // Whether a peer that is in that cluster and epoch should take this state instead.
  bool supersedes(ClusterId other_cluster, Epoch other_epoch) const;
  bool supersedes(const ClusterState& other) const { return supersedes(other.cluster, other.epoch); }

  // The two ends of a move. Both are safe for the data, since it had a quorum in both rings throughout.
  void settle_move();
  void cancel_move();
  // Has the next epoch begin their builds again: those that are not ready, or all.
  void rebuild_global_indexes(bool even_if_ready);

  bool operator==(const ClusterState&) const = default;
};

// By its address or the start of its id. Throws std::invalid_argument unless that names exactly one.
const Member& find_member(const ClusterState& state, std::string_view name);

using SharedState = std::shared_ptr<const ClusterState>;

}  // namespace gyre
