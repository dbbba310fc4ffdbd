#include "cli/commands.h"
#include "cli/failure.h"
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
  const Status status = Session(options).inspect();
  if (!options.json) return print(tables_report(status.state->tables));
  for (const Table& table : status.state->tables) print(table_json(table));
}

}  // namespace gyre::cli
