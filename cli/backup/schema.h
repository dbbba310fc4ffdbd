// A table apart from its records, as the orders that would make it in any cluster.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/request.h"

namespace gyre::cli::backup {

struct Schema {
  // It names peers, which mean nothing to another cluster. So it is saved only to tell the operator.
  struct PinnedKey {
    std::string key;
    std::vector<Address> peers;
  };

  std::string name;
  CreateTable options;
  std::vector<CreateIndex> indexes;
  std::vector<SpreadKeys> spreads;
  std::vector<PinnedKey> pins;
};

Schema schema_of(const Table& table, const Status& status);

// Why the cluster's table of that name cannot be given this schema, if there is one and it cannot.
std::optional<std::string> find_clash(const Schema& saved, const Status& status);

// Whether some of those keys are spread already, perhaps over another number of buckets.
bool is_spread(const SpreadKeys& keys, const Table& table, const Directory& directory);

}  // namespace gyre::cli::backup
