#include "cli/backup/schema.h"

#include <fmt/core.h>

#include "present/overview.h"

namespace gyre::cli::backup {
namespace {

Partitioning partitioning_of(const auto& table_or_index) {
  return table_or_index.ordered() ? Partitioning::range : Partitioning::hash;
}

KeyRange range_of(const SpreadKeys& keys, TableId table) {
  return keys.partition ? records_of(table, *keys.partition) : keys_between(table, keys.from, keys.to);
}

// The first key that a range table could have at or after the position.
std::string first_key_from(std::string_view position) {
  const std::string key = user_key(position);
  return stored_key(table_at(position), key) < position ? key + '\0' : key;
}

SpreadKeys order_for(const Spread& spread, TableId table) {
  const auto& [begin, end] = spread.range;
  SpreadKeys one{.partition = user_key(begin), .buckets = spread.buckets};
  if (range_of(one, table) == spread.range) return one;
  SpreadKeys many{.buckets = spread.buckets};
  if (begin != whole_table(table).begin) many.from = first_key_from(begin);
  if (end != whole_table(table).end) many.to = first_key_from(end);
  return many;
}

const char* other_option(const CreateTable& a, const CreateTable& b) {
  if (a.sort_key != b.sort_key) return "--sort-key";
  if (a.conflicts != b.conflicts) return "--conflicts";
  if (a.ttl != b.ttl) return "--ttl";
  if (a.partitioning != b.partitioning) return "--partition";
  return a.split_at != b.split_at ? "--split-at" : nullptr;
}

}  // namespace

Schema schema_of(const Table& table, const Status& status) {
  Schema schema{table.name,
                {table.conflicts, table.ttl, table.sort_key, partitioning_of(table), table.split_at}};
  for (const Index& index : table.indexes)
    schema.indexes.push_back({index.name, index.field, index.global, partitioning_of(index)});
  const Directory& directory = status.state->directory;
  for (const Spread& spread : within(directory.spreads, whole_table(table.id)))
    schema.spreads.push_back(order_for(spread, table.id));
  for (const Pin& pin : within(directory.pins, whole_table(table.id)))
    schema.pins.push_back({user_key(pin.range.begin), addresses_of(pin.peers, status)});
  return schema;
}

std::optional<std::string> find_clash(const Schema& saved, const Status& status) {
  const Table* table = status.state->table_named(saved.name);
  if (table == nullptr) return std::nullopt;
  if (const char* option = other_option(schema_of(*table, status).options, saved.options))
    return fmt::format("the table '{}' exists, with another {} than the backup's", saved.name, option);
  for (const CreateIndex& wanted : saved.indexes) {
    const Index* index = table->index_named(wanted.name);
    if (index != nullptr && (index->field != wanted.field || index->global != wanted.global ||
                             partitioning_of(*index) != wanted.partitioning)) {
      return fmt::format("the table '{}' has an index '{}', with other options than the backup's", saved.name,
                         wanted.name);
    }
  }
  return std::nullopt;
}

bool is_spread(const SpreadKeys& keys, const Table& table, const Directory& directory) {
  return !within(directory.spreads, range_of(keys, table.id)).empty();
}

}  // namespace gyre::cli::backup
