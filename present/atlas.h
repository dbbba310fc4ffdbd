// Who holds what, and where the requests go, as `ring`, `locate` and `hot` tell it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "present/regions.h"
#include "ring/placement.h"
#include "wire/status.h"

namespace gyre {

// The peers that hold any of some records.
struct Keepers {
  Peers now;
  Peers next;  // Empty unless a move is changing the replicas of some of them.
};

struct TractRow {
  Region region;
  std::optional<uint64_t> bytes;  // Of one copy, once it has been measured.
  Keepers keepers;
  std::vector<Keepers> buckets;  // Only if it is spread.
  Peers pinned_to;               // Some may no longer be members.
};

struct Location {
  Token token = 0;
  Keepers keepers;
  std::vector<TractRow> tracts;  // None on the ring. A large key of a range table may have several.
  std::optional<size_t> bucket;  // From 1, for one record in a tract that is spread.
};

struct HotSpot {
  Region region;
  uint32_t reads = 0;  // In a second.
  uint32_t writes = 0;
  double share = 0;  // Of the requests for any key.
  Keepers keepers;
};

// The busiest first.
struct HotSpots {
  uint32_t requests = 0;
  std::vector<HotSpot> keys;
  std::vector<HotSpot> ranges;
};

// What takes a table's name throws std::invalid_argument if there is no such table.
class Atlas {
 public:
  // It must outlast this.
  explicit Atlas(const Status& status);

  // The ring's spans, as they would be with no tracts. A range table has none.
  std::vector<Span> arcs(const std::optional<std::string>& table = {}) const;
  // Those of a table and its global indexes, or of all tables.
  std::vector<TractRow> tracts(const std::optional<std::string>& table = {}) const;
  // One record, or with no sort key all of the key's. The sort key must fit the table.
  Location locate(std::string_view table, std::string_view key, const std::optional<std::string>& sort) const;
  HotSpots hot_spots() const;

 private:
  Keepers keepers_of(const Scope& scope) const;
  TractRow row_of(const Tract& tract) const;

  const Status& status_;
  const ClusterState& state_;
  Placement placement_;
  Sizes sizes_;
};

}  // namespace gyre
