// The commands and their options, as users spell them. Each file of this folder adds one family.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"
#include "cli/values.h"

namespace gyre::cli {

using Text = const std::string&;

inline const std::string kPatience = "When to stop waiting (default never)";

// `read` throws std::invalid_argument for a value that it cannot take.
CLI::Option* add_option(CLI::App& command, Text name, Text value_name, Text help,
                        const std::function<void(Text)>& read);
// To a string, or an optional one.
CLI::Option* add_text(CLI::App& command, Text name, Text value_name, Text help, auto& to) {
  return add_option(command, name, value_name, help, [&to](Text text) { to = text; });
}
CLI::Option* add_field(CLI::App& command, Text name, Text help, std::string& to);
void add_fields(CLI::App& command, Text name, Text help, std::vector<std::string>& to);
void add_key(CLI::App& command, std::string& to);
void add_ttl_option(CLI::App& command, Text help, std::optional<Duration>& to);
void add_flags(CLI::App& command, std::span<const NodeOption> options, Text group, Flags& to);

CLI::App& add_command(CLI::App& parent, Text group, Text name, Text help, std::function<void()> run);

class Grammar {
 public:
  Grammar();
  void run(int argc, const char* const* argv);

  CLI::App& add_command(Text group, Text name, Text help, std::function<void()> run) {
    return cli::add_command(app_, group, name, help, std::move(run));
  }
  // One that only has commands of its own, like `table`.
  CLI::App& add_topic(Text group, Text name, Text help);

  // A place for options' values, which lasts until the command has run.
  template <class Values>
  Values& keep() {
    return *static_cast<Values*>(kept_.emplace_back(std::make_shared<Values>()).get());
  }

  // As the options below have set them, and the environment.
  const CommonOptions& common();
  void add_node_option(CLI::App& command);
  void add_client_options(CLI::App& command, Text timeout_help = "How long to wait (default 5s)");
  CLI::Option* add_table_option(CLI::App& command, Text name = "--table");
  void add_consistency_option(CLI::App& command);
  void add_data_options(CLI::App& command, Text timeout_help = "How long to wait (default 5s)");
  void add_sort_option(CLI::App& command);
  void add_explain_option(CLI::App& command);

 private:
  CLI::App app_{"Gyre is a replicated key-value store with no leader.", "gyre"};
  CommonOptions common_;
  std::vector<std::shared_ptr<void>> kept_;
};

void add_peer_commands(Grammar& gyre);
void add_record_commands(Grammar& gyre);
void add_query_commands(Grammar& gyre);
void add_file_commands(Grammar& gyre);
void add_backup_commands(Grammar& gyre);
void add_table_commands(Grammar& gyre);
void add_index_commands(Grammar& gyre);
void add_cluster_commands(Grammar& gyre);
void add_compact_command(Grammar& gyre);
void add_bench_command(Grammar& gyre);
void add_security_commands(Grammar& gyre);

}  // namespace gyre::cli
