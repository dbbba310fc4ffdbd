#include "cli/backup/commands.h"
#include "cli/grammar/grammar.h"

namespace gyre::cli {
namespace {

// `run` gets the table only if the user named one, before the command or after it.
CLI::App& add_backup_command(Grammar& gyre, Text name, Text help, BackupOptions& how,
                             void (*run)(const CommonOptions&, const BackupOptions&)) {
  CLI::App& command = gyre.add_command("Manage data", name, help, {});
  command.callback([&gyre, &command, &how, run] {
    if (command.count("--table") + command.get_parent()->count("--table") > 0)
      how.table = gyre.common().table;
    if (how.new_name && !how.table)
      throw std::invalid_argument("--as renames one table. Name it with --table.");
    run(gyre.common(), how);
  });
  add_option(command, "DIR", "", "A directory on this machine", [&how](Text text) {
    how.directory = not_empty(text);
  })->required();
  gyre.add_client_options(command, "How long to keep trying when nothing works (default 60s)");
  gyre.add_table_option(command)->description("Only this table (default: all)");
  return command;
}

}  // namespace

void add_backup_commands(Grammar& gyre) {
  auto& how = gyre.keep<BackupOptions>();
  add_backup_command(gyre, "backup", "Save all tables into a new or empty directory", how, run_backup)
      .footer(
          "It holds every write acknowledged before it began, and warns if it may lack some\nmade at "
          "--consistency one. "
          "It has the tables' options, indexes and spreads, but\nno tokens and no settings of the cluster.");

  CLI::App& restore =
      add_backup_command(gyre, "restore", "Check a backup, and fill the cluster from it", how, run_restore);
  add_text(restore, "--as", "NAME", "Restore that table under this name", how.new_name);
  const auto choose = [&how](Existing existing) {
    if (std::exchange(how.existing, existing) != Existing::refuse)
      throw std::invalid_argument("give --keep-existing or --overwrite, and not both");
  };
  restore.add_flag_callback(
      "--keep-existing", [=] { choose(Existing::keep); }, "Write only the keys that a table lacks");
  restore.add_flag_callback(
      "--overwrite", [=] { choose(Existing::overwrite); }, "Replace records under the same keys");
  restore.add_flag("--check", how.only_check, "Only check the backup, which needs no cluster");
  restore.footer(
      "Without --keep-existing or --overwrite, it refuses a table that has records.\nUse --keep-existing to "
      "finish an interrupted restore, or while clients write.");
}

}  // namespace gyre::cli
