// Stored positions and ranges, turned back into the keys and values that users gave.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "document/term.h"
#include "ring/cluster_state.h"
#include "wire/query.h"

namespace gyre {

// The first place that is inside a range, or past it. No record need be there.
struct Border {
  Term key;   // A text, or in a global index any value.
  Term sort;  // Only if the border lies among one key's records.
};

struct Region {
  enum class Kind : uint8_t {
    key,     // All of one partition key, or of one value in a global index.
    range,   // Of a range table or a range-partitioned index.
    tokens,  // An arc of the ring.
  };

  Kind kind{};
  std::string table;
  std::string index;  // If these are the entries of one of the table's global indexes.

  Term key;
  std::optional<Border> from;  // Nothing at the start of the table,
  std::optional<Border> to;    // and at its end.
  Token first = 0;
  Token last = 0;
};

// The range lies within one of the state's tables.
Region region_of(const ClusterState& state, const KeyRange& range);
// A plan tells only where a range begins, and not in which table.
Region region_of(const Plan& plan, const Plan::Visit& visit);

// Printable: "'acme'", "from 'm', before 't'", "before 5000", or "arc" and its first token.
std::string label_of(const Region& region);
// "orders", or "orders/by_price".
std::string owner_of(const Region& region);

}  // namespace gyre
