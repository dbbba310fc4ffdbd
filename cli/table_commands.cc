#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {

void run_table_create(const CommonOptions& options, const CreateTable& create) {
  const Status status = result_of<Status>(Session(options).send(create));
  if (options.json) print(table_json(find_table(status, options.table)));
}

void run_table_drop(const CommonOptions& options) { result_of<Status>(Session(options).send(DropTable{})); }

void run_table_list(const CommonOptions& options) {
  const std::vector<Table> tables = users_tables(*Session(options).inspect().state);
  if (!options.json) return print(tables_report(tables));
  for (const Table& table : tables) print(table_json(table));
}

void run_index_create(const CommonOptions& options, const CreateIndex& create) {
  const Status agreed = result_of<Status>(Session(options).send(create));
  const auto current = [&](const Status& status) {
    return agreed.state->supersedes(*status.state) ? agreed : status;
  };
  const auto index_in = [&](const Status& status) -> const Index& {
    const Table* table = status.state->table_named(options.table);
    if (const Index* index = table != nullptr ? table->index_named(create.name) : nullptr) return *index;
    throw Failure(Outcome::failed, "the index was dropped before it was ready");
  };
  const Wait building = {
      .until = [&](const Status& status) { return index_in(current(status)).ready; },
      .timeout = options.timeout,
      .giving_up = Outcome::unknown,
      .work =
          [&](const Status& status) {
            return "building the index, " +
                   format_progress(build_progress(current(status), index_in(current(status))));
          }};
  const Status ready = current(follow(Follower(options.addresses(), options.security), building));
  print(options.json ? index_json(ready, find_table(ready, options.table), index_in(ready))
                     : fmt::format("The index {} is ready.\n", create.name));
}

void run_index_drop(const CommonOptions& options, const std::string& name) {
  result_of<Status>(Session(options).send(DropIndex{name}));
}

void run_index_list(const CommonOptions& options) {
  Session session(options);
  const Status status = session.inspect();
  const Table& table = find_table(status, options.table);
  if (table.indexes.empty())
    return remark(
        fmt::format("The table '{}' has no indexes. `gyre table list` shows which tables do.", table.name));

  const auto show = [&](const std::optional<Totals>& totals) {
    if (!options.json) return print(indexes_report(status, table, totals));
    for (size_t place = 0; const Index& index : table.indexes)
      print(index_json(status, table, index,
                       totals ? std::optional(coverage_of(*totals, place++)) : std::nullopt));
  };
  Aggregate count;
  for (const Index& index : table.indexes) count.fields.push_back(index.field);
  try {
    show(session.aggregate(count).totals);
  } catch (const Failure& failure) {
    show(std::nullopt);
    throw Failure(failure.outcome, fmt::format("the records could not be counted: {}", failure.what()));
  }
}

}  // namespace gyre::cli
