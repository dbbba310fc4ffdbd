// Picks the index for a query. It goes by the form of the conditions, and keeps no statistics.
#pragma once

#include "ring/cluster_state.h"
#include "wire/query.h"

namespace gyre {

struct Choice {
  const Index* index = nullptr;     // Null for the table itself.
  const Index* building = nullptr;  // A better one, which is not ready.
};

// A cursor keeps a query on the way that it began on. Throws std::invalid_argument if that is gone.
Choice choose_index(const Table& table, const Scan& scan);

}  // namespace gyre
