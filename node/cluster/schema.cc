#include "node/cluster/schema.h"

#include <algorithm>
#include <set>

#include "ring/tracts.h"

namespace gyre {
namespace {

TableId next_id(ClusterState& state, Partitioning partitioning) {
  state.last_table = TableId{static_cast<uint32_t>(state.last_table) + 1};
  const TableId kind = partitioning == Partitioning::range ? TableId::ordered : TableId::local;
  return TableId{static_cast<uint32_t>(state.last_table) + static_cast<uint32_t>(kind)};
}

void add_table(ClusterState& state, const Table& table) {
  state.tables.insert(std::ranges::upper_bound(state.tables, table.id, {}, &Table::id), table);
  if (table.ordered()) add_tracts(state, table);
}

std::string too_many_tables() {
  return fmt::format("a cluster has at most {} tables and global indexes", kMaxTables);
}

}  // namespace

std::string no_such_table(std::string_view name) {
  return fmt::format("there is no table '{}'. See `gyre table list`, or make it with `gyre table create`",
                     name);
}

std::optional<std::string> create_table(ClusterState& state, const std::string& name,
                                        const CreateTable& create) {
  const std::set<std::string> sorted(create.split_at.begin(), create.split_at.end());
  Table made{{}, name, create.conflicts, create.ttl, create.sort_key, {}, {sorted.begin(), sorted.end()}};
  if (const Table* table = state.table_named(name)) {
    made.id = table->id;
    made.indexes = table->indexes;
    if (*table == made && table->ordered() == (create.partitioning == Partitioning::range))
      return std::nullopt;
    return fmt::format("the table '{}' exists, with other options. See `gyre table list`", name);
  }
  if (state.tables.size() == kMaxTables) return too_many_tables();
  size_t split_points = sorted.size();
  for (const Table& table : state.tables) split_points += table.split_at.size();
  if (split_points > kMaxSplitPoints)
    return fmt::format("a cluster's tables have at most {} places to split at, all together",
                       kMaxSplitPoints);
  made.id = next_id(state, create.partitioning);
  add_table(state, made);
  return std::nullopt;
}

std::optional<std::string> create_index(ClusterState& state, const std::string& table,
                                        const CreateIndex& create) {
  const Table* found = state.table_named(table);
  if (found == nullptr) return no_such_table(table);
  if (const Index* index = found->index_named(create.name)) {
    if (index->field == create.field && index->global == create.global &&
        index->ordered() == (create.partitioning == Partitioning::range))
      return std::nullopt;
    return fmt::format("the index '{}' exists, with other options. See `gyre index list`", create.name);
  }
  if (found->indexes.size() == kMaxIndexes) return fmt::format("a table has at most {} indexes", kMaxIndexes);
  if (create.global && state.tables.size() == kMaxTables) return too_many_tables();
  if (create.global && found->conflicts == Conflicts::keep)
    return "a global index needs the versions of a key to have an order, which siblings lack. Leave out "
           "--global";
  const TableId id = next_id(state, create.partitioning);
  state.find(found->id)->indexes.push_back({id, create.name, create.field, create.global, state.epoch + 1});
  if (create.global) add_table(state, {id});
  return std::nullopt;
}

std::variant<TableId, std::string> find_doomed(const ClusterState& state, const Request& request) {
  const Table* table = state.table_named(request.table);
  if (table == nullptr) return no_such_table(request.table);
  if (const auto* drop = std::get_if<DropIndex>(&request.action)) {
    if (const Index* index = table->index_named(drop->name)) return index->id;
    return fmt::format("the table '{}' has no index '{}'. See `gyre index list`", table->name, drop->name);
  }
  if (table->id == TableId::standard) return "the table 'default' always exists";
  return table->id;
}

void drop(ClusterState& state, TableId table_or_index) {
  std::vector<TableId> ids{table_or_index};
  if (const Table* table = state.find(table_or_index)) {
    for (const Index& index : table->indexes) ids.push_back(index.id);
  }
  const auto goes = [&](const auto& each) { return std::ranges::count(ids, each.id) != 0; };
  for (const TableId id : ids) remove_tracts(state, id);
  std::erase_if(state.tables, goes);
  for (Table& table : state.tables) std::erase_if(table.indexes, goes);
}

}  // namespace gyre
