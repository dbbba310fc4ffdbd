// Requests for many records, and their answers. Both come a page at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "document/totals.h"
#include "document/where.h"

namespace gyre {

inline constexpr size_t kMaxFieldBytes = 512;
inline constexpr size_t kMaxFields = 64;  // In a list of fields or of conditions.
inline constexpr size_t kMaxConditionBytes = 64 * kKiB;

// Which records. With a `key`, these are the records of that one partition key, and the bounds apply to their
// sort keys. Otherwise they apply to keys.
struct Selection {
  std::optional<std::string> key;
  std::optional<std::string> from;  // Inclusive.
  std::optional<std::string> to;    // Exclusive.
  std::string prefix;
  std::vector<Where> where;  // All must hold. Of siblings, all must hold for any one.

  bool operator==(const Selection&) const = default;
};

// Answered with a Page. One key's records come in the order of their sort keys, and others in no useful
// order, unless `order_by` gives one. With no index on that field, each page takes a pass over all that is
// selected, which the request's timeout must allow for.
struct Scan {
  Selection selection;
  std::string cursor;  // From the previous Page. A plain scan also takes any `position` in its table.
  uint32_t limit = 0;  // Zero for as many as fit in a page.
  bool local = false;  // This peer's own copies, with no quorum and no repair.
  bool reverse = false;
  std::string order_by;
  std::vector<std::string> fields;  // If there are any, each value is cut down to these.
  bool keys_only = false;
};

// Answered with Subtotals, which the client adds up.
struct Aggregate {
  Selection selection;
  std::string group_by;
  std::vector<std::string> fields;  // To be measured.
  std::string cursor;               // From the previous Subtotals.
};

// How a page was found. A trace names the peers that were asked.
struct Plan {
  enum class Access : uint8_t { table, key, local_index, global_index };

  Access access{};
  std::string index;
  bool sorts = false;     // No index gave the order.
  uint64_t examined = 0;  // Records and index entries, summed over the replicas.
  std::string building;   // An index that would have served, had it been ready.

  // A key range, or a key that is pinned or spread.
  struct Visit {
    std::string begin;
    uint32_t buckets = 1;
    bool pinned = false;
  };
  std::vector<Visit> visits;  // Each once. Only if the request asked for a trace.
};

struct Subtotals {
  Totals totals;
  std::string cursor;  // Opaque bytes, empty at the end.
  Plan plan;
};

}  // namespace gyre
