// The one request type and its reply. Every front door only translates to and from these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/time.h"
#include "storage/stamp.h"
#include "wire/orders.h"
#include "wire/query.h"
#include "wire/status.h"
#include "wire/update.h"

namespace gyre {

inline constexpr size_t kMaxKeyBytes = 2048;
inline constexpr size_t kMaxSortKeyBytes = 256;
inline constexpr size_t kMaxValueBytes = 8 * kMiB;
inline constexpr size_t kMaxSiblings = 64;   // Together they have at most kMaxValueBytes.
inline constexpr size_t kMaxNameBytes = 64;  // Of a table or an index.
inline constexpr Duration kDefaultTimeout = 5s;
inline constexpr Duration kMaxTimeout = 24h;

enum class Consistency : uint8_t { quorum, one, all };

struct Get {
  std::string key;
  bool local = false;  // This peer's own copy, with no quorum and no repair.
};

// With neither field set, there is no condition.
struct Condition {
  std::optional<Stamp> version;  // The key must have just this version.
  bool absent = false;           // The key must have no value.

  explicit operator bool() const { return version || absent; }
};

struct Put {
  std::string key;
  std::string value;
  std::optional<Duration> ttl;  // If not the table's.
  Condition condition;
  std::string context;  // In a table that keeps conflicts: from a Get, whose siblings this replaces.
  std::optional<WallTime> expires;  // In place of any ttl. It may be kNeverExpires.
};

// In a table that keeps conflicts and with no context, it deletes the siblings that it finds.
struct Delete {
  std::string key;
  Condition condition;
  std::string context;
};

// Adds to a 64-bit decimal integer, or to zero if the key has no value. The Entry has the sum.
struct Increment {
  std::string key;
  int64_t by = 1;
  std::optional<Duration> ttl;  // Only if this creates the key.
};

using Action = std::variant<Get, Put, Delete, Increment, Update, Scan, Aggregate, Inspect, Leave, Remove,
                            Reweigh, Configure, ShowPlan, Commit, Cancel, CreateTable, DropTable, CreateIndex,
                            DropIndex, PinKeys, SpreadKeys, CreateToken, RevokeToken, Audit, Compact>;

struct Request {
  Action action;
  std::string table = "default";
  Consistency consistency = Consistency::quorum;
  Duration timeout = kDefaultTimeout;  // The peer answers by then, if only to say that it failed.
  bool trace = false;
  std::optional<std::string>
      sort;  // Goes with the key, in a table that has sort keys. A number is in decimal.

  // The key of a request for one record, and otherwise null.
  const std::string* key() const;
  // That of a Scan or an Aggregate, and otherwise null.
  const Selection* selection() const;
  // Roughly the memory that it takes.
  size_t bytes() const;
  // Whether it changes anything, so that a lost reply leaves its outcome unknown.
  bool writes() const;
  // Whether only the peer that receives it can carry it out.
  bool concerns_one_peer() const;
  // Whether its effect depends on the value that it finds.
  bool conditional() const;
  // Why it is past a limit or otherwise malformed, if it is.
  std::optional<std::string> fault() const;
};

// The numbers are the CLI's exit codes.
enum class Outcome : uint8_t {
  done = 0,
  not_found = 1,
  bad_request = 2,
  unavailable = 3,  // Not applied, and never will be.
  unknown = 4,      // May be applied, now or later.
  condition_failed = 5,
  not_allowed = 6,
  failed = 7,
};

// Answers a Get. For a Put or a Delete it has only the version.
struct Entry {
  std::string key;  // Only in a Page.
  std::string value;
  Stamp version;
  WallTime expires = kNeverExpires;
  // Only in a table that keeps conflicts. `value` is then the first of the siblings.
  std::vector<std::string> siblings;
  std::string context;
  Term sort;                               // Only in a table that has sort keys.
  std::vector<WallTime> sibling_expiries;  // One for each sibling. `expires` is the last of them.
};

struct Page {
  std::vector<Entry> entries;  // May be empty before the end.
  std::string cursor;          // Opaque bytes, empty at the end.
  Plan plan;
};

struct Hop {
  enum class Part : uint8_t { forwarded, coordinated, answered };

  Address peer;
  Part part{};
};

struct Reply {
  Outcome outcome = Outcome::done;
  std::string error;  // The cause and the next step, as printable text on one line.
  std::variant<std::monostate, Entry, Updated, Page, Subtotals, Status, Findings, Compaction> result;
  std::vector<Hop> path;  // If the request asked for a trace.

  // Roughly the memory that it takes.
  size_t bytes() const;

  static Reply failure(Outcome outcome, std::string error) { return {outcome, std::move(error)}; }
};

// A sort key as the table stores it, which is empty if it has none. Throws std::invalid_argument if it does
// not fit the table.
Term sort_term(const Table& table, const std::optional<std::string>& sort);

}  // namespace gyre
