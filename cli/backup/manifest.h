// manifest.json says what a backup holds. It is written last, so a backup that has one is whole.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/backup/record_file.h"
#include "cli/backup/schema.h"

namespace gyre::cli::backup {

// It covers the record files too. Every later version of Gyre must go on reading the earlier ones.
inline constexpr uint32_t kFormat = 1;
inline constexpr std::string_view kManifestName = "manifest.json";
inline constexpr std::string_view kManifestDraft = "manifest.new";

struct SavedTable {
  Schema schema;
  std::string file;
  Fingerprint fingerprint;
};

struct Manifest {
  std::string cluster;
  WallTime began;  // By the clock of the machine that made it.
  std::vector<SavedTable> tables;
};

// The number keeps names apart where a file system ignores case.
std::string record_file_name(size_t number, std::string_view table);
// The records and the bytes of them all.
Fingerprint total_of(std::span<const SavedTable> tables);
// "1,000 records of 2 tables (20.0 KB)".
std::string summary(const Manifest& manifest);
std::string summary_json(const Manifest& manifest);

// Durably and all at once. Throws StorageError.
void write_manifest(const Path& directory, const Manifest& manifest);
// Throws a StorageError that says whether it is missing, unfinished, damaged or of a newer format.
Manifest read_manifest(const Path& directory);

}  // namespace gyre::cli::backup
