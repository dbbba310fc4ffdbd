#include "cli/grammar/grammar.h"

namespace gyre::cli {
namespace {

void add_partition_option(CLI::App& command, Text help, Partitioning& to) {
  add_option(command, "--partition", "SCHEME", help, [&to](Text text) {
    to = parse_choice<Partitioning>(text, {{"hash", Partitioning::hash}, {"range", Partitioning::range}});
  });
}

}  // namespace

void add_table_commands(Grammar& gyre) {
  auto& given = gyre.keep<CreateTable>();
  CLI::App& table = gyre.add_topic("Manage data", "table", "Create, list and drop tables");

  CLI::App& create = add_command(table, "Commands", "create", "Create a table",
                                 [&] { run_table_create(gyre.common(), given); });
  add_option(create, "--sort-key", "TYPE", "string or number, for many ordered records a key",
             [&](Text text) {
               given.sort_key =
                   parse_choice<SortKey>(text, {{"string", SortKey::text}, {"number", SortKey::number}});
             });
  add_ttl_option(create, "When a write expires, if it does not say (default never)", given.ttl);
  add_option(create, "--conflicts", "RULE", "latest (the default), or keep for siblings", [&](Text text) {
    given.conflicts =
        parse_choice<Conflicts>(text, {{"latest", Conflicts::latest}, {"keep", Conflicts::keep}});
  });
  add_partition_option(create, "hash (the default), or range for keys in order", given.partitioning);
  add_option(create, "--split-at", "KEY,...", "Keys at which a range always begins",
             [&](Text text) { given.split_at = parse_list(text); });
  CLI::App& list =
      add_command(table, "Commands", "list", "List the tables", [&] { run_table_list(gyre.common()); });
  CLI::App& drop = add_command(table, "Commands", "drop", "Delete a table and all that it holds",
                               [&] { run_table_drop(gyre.common()); });

  for (CLI::App* command : {&create, &drop}) gyre.add_table_option(*command, "NAME")->required();
  for (CLI::App* command : {&create, &list, &drop}) gyre.add_client_options(*command);
}

void add_index_commands(Grammar& gyre) {
  auto& given = gyre.keep<CreateIndex>();
  CLI::App& index = gyre.add_topic("Manage data", "index", "Create, list and drop a table's indexes");

  CLI::App& create = add_command(index, "Commands", "create", "Build an index, while the table stays in use",
                                 [&] { run_index_create(gyre.common(), given); });
  add_field(create, "--field", "A path into the documents, like address.city", given.field)->required();
  create.add_flag("--global", given.global, "Partition it by value, so that = asks few peers");
  add_partition_option(create, "With --global: hash (the default), or range for < and >", given.partitioning);
  gyre.add_client_options(create, kPatience);
  CLI::App& list = add_command(index, "Commands", "list", "List the indexes, and what they leave out",
                               [&] { run_index_list(gyre.common()); });
  CLI::App& drop = add_command(index, "Commands", "drop", "Delete an index",
                               [&] { run_index_drop(gyre.common(), given.name); });

  for (CLI::App* command : {&create, &drop})
    add_text(*command, "NAME", "", "The index", given.name)->required();
  for (CLI::App* command : {&list, &drop}) gyre.add_client_options(*command);
  for (CLI::App* command : {&index, &create, &list, &drop}) gyre.add_table_option(*command);
}

}  // namespace gyre::cli
