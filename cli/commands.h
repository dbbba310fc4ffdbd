// One function for each command. It prints its result, or throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/formats/records.h"
#include "cli/node_config.h"
#include "cli/session.h"
#include "present/statistics.h"

namespace gyre::cli {

// Each write takes those of these that apply to it.
struct WriteOptions {
  std::optional<Duration> ttl;
  Condition condition;
  std::string context;
};

// With no value, it reads standard input.
void run_put(const CommonOptions& options, const std::string& key, std::optional<std::string> value,
             const WriteOptions& how);
void run_get(const CommonOptions& options, const Get& get);
void run_delete(const CommonOptions& options, const std::string& key, const WriteOptions& how);
void run_increment(const CommonOptions& options, const Increment& increment);

// For `scan` and `query`. The limit is for all pages together.
void run_scan(CommonOptions options, Scan scan);
// The statistics give the aggregate its fields.
void run_aggregate(const CommonOptions& options, Aggregate aggregate, const Statistics& wanted);

void run_import(const CommonOptions& options, const Reading& how);
void run_export(const CommonOptions& options, Format format);

// The table is that of the options.
void run_table_create(const CommonOptions& options, const CreateTable& create);
void run_table_drop(const CommonOptions& options);
void run_table_list(const CommonOptions& options);
void run_index_create(const CommonOptions& options, const CreateIndex& create);
void run_index_drop(const CommonOptions& options, const std::string& name);
void run_index_list(const CommonOptions& options);

void run_status(const CommonOptions& options, bool wait);
void run_settings(const CommonOptions& options, const Flags& changes);
void run_weight(const CommonOptions& options, const std::string& name, double weight);
void run_leave(const CommonOptions& options);
void run_remove(const CommonOptions& options, const std::vector<std::string>& names, bool force);
void run_audit(const CommonOptions& options, bool repair);
void run_watch(const CommonOptions& options);

// Of the options' table, or of all.
void run_ring(const CommonOptions& options, bool one_table);
void run_locate(const CommonOptions& options, const std::string& key);
void run_hot(const CommonOptions& options);
// With no peers, it unpins.
void run_pin(const CommonOptions& options, const std::vector<std::string>& keys,
             const std::vector<std::string>& peer_names);
void run_spread(const CommonOptions& options, const SpreadKeys& spread);

void run_plan(const CommonOptions& options);
void run_commit(const CommonOptions& options, const Commit& commit);
void run_cancel(const CommonOptions& options);

struct DemoOptions {
  uint16_t peers = 5;
  uint16_t port = 7001;
  bool tour = false;
};
void run_demo(const DemoOptions& options);

// Parses the command line, and runs the command that it names.
void run_command_line(int argc, const char* const* argv);

}  // namespace gyre::cli
