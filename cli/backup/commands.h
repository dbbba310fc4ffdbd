// `gyre backup` and `gyre restore`. A backup is a directory: a file of records for each table, and a
// manifest.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/session.h"

namespace gyre::cli {

// What a restore does about a table that already has records.
enum class Existing : uint8_t {
  refuse,
  keep,       // Only the keys that it lacks are written.
  overwrite,  // The backup's records replace those under the same keys.
};

struct BackupOptions {
  std::filesystem::path directory;
  std::optional<std::string> table;  // Otherwise all of them.

  // The rest are for a restore.
  std::optional<std::string> new_name;  // Of that one table.
  Existing existing = Existing::refuse;
  bool only_check = false;
};

void run_backup(const CommonOptions& options, const BackupOptions& how);
void run_restore(const CommonOptions& options, const BackupOptions& how);

}  // namespace gyre::cli
