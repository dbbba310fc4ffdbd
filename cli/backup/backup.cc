// A backup holds every write that a quorum acknowledged before it began. One that was acknowledged at
// --consistency one may have a single copy, or only a hint. So a backup waits for hints and reads every
// replica, and says so where it cannot. It is no snapshot: of the writes that come later, it holds some.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/backup/commands.h"
#include "cli/backup/manifest.h"
#include "cli/backup/patient_client.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "present/overview.h"

namespace gyre::cli {
namespace backup {
namespace {

constexpr Duration kWaitForHints = 5s;

// An empty directory, which no other backup can take. Unless it is finished, it is emptied again.
class Destination {
 public:
  explicit Destination(const Path& path) : lock_(made(path), File::Mode::read) {
    if (lock_.try_lock() && std::filesystem::is_empty(path)) return;
    throw std::invalid_argument(
        fmt::format("{} is not empty. Give each backup a directory of its own.", path.string()));
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() {
    std::error_code ignored;
    for (const Path& file : unfinished_) std::filesystem::remove(file, ignored);
  }

  Path add(const std::string& name) { return unfinished_.emplace_back(lock_.path() / name); }
  void finish(const Manifest& manifest) {
    for (const std::string_view name : {kManifestDraft, kManifestName}) add(std::string(name));
    write_manifest(lock_.path(), manifest);
    unfinished_.clear();
  }

 private:
  static Path made(const Path& path) {
    if (!path_exists(path)) {
      make_directory(path);
      std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    }
    if (std::filesystem::is_directory(path)) return path;
    throw std::invalid_argument(fmt::format("{} is not a directory", path.string()));
  }

  File lock_;
  std::vector<Path> unfinished_;
};

class Saver {
 public:
  explicit Saver(PatientClient& cluster) : cluster_(cluster) {}

  // Nothing if the table was dropped meanwhile: another of its name may then have answered the scan.
  std::optional<Fingerprint> save(const Table& table, const Path& path) {
    const auto dropped = [&] { return cluster_.current_status().state->find(table.id) == nullptr; };
    RecordWriter file(path);
    try {
      cluster_.scan(table.name, {}, [&](const Page& page) {
        for (const Entry& entry : page.entries) file.add(entry);
        meter_.count(records_ += page.entries.size(), std::nullopt);
        return true;
      });
      if (!dropped()) return file.finish();
    } catch (const Failure& failure) {
      if (failure.outcome != Outcome::bad_request || !dropped()) throw;
    }
    meter_.clear();
    remark(fmt::format("The table '{}' was dropped meanwhile, and is left out.", table.name));
    remove_file(path);
    return std::nullopt;
  }

 private:
  PatientClient& cluster_;
  Meter meter_;
  uint64_t records_ = 0;
};

bool has_dead_member(const Status& status) { return status.reports().size() < status.peers.size(); }

bool has_writes_to_deliver(const Status& status) {
  return std::ranges::any_of(status.reports(),
                             [](const Report* report) { return report->hints > 0 || report->has_strays; });
}

Status await_deliveries(PatientClient& cluster) {
  const Instant deadline = steady_now() + kWaitForHints;
  while (true) {
    Status status = cluster.current_status();
    if (!has_writes_to_deliver(status) || has_dead_member(status) || steady_now() >= deadline) return status;
    std::this_thread::sleep_for(kPollInterval);
  }
}

// Why a write with one copy may have been missed, if it may.
std::optional<std::string_view> doubt_about(const Status& at_first, const PatientClient& cluster) {
  if (has_dead_member(at_first)) return "A member is dead";
  if (has_writes_to_deliver(at_first))
    return "A peer had writes that it had yet to pass on to their replicas";
  if (!cluster.asks_every_replica()) return "A replica did not answer";
  return std::nullopt;
}

Manifest back_up(const CommonOptions& options, const BackupOptions& how) {
  Manifest manifest{.began = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())};
  PatientClient cluster(options);
  const Status status = await_deliveries(cluster);
  if (!has_dead_member(status)) cluster.ask_every_replica();
  manifest.cluster = to_string(status.state->cluster);
  const std::vector<Table> tables =
      how.table ? std::vector{find_table(status, *how.table)} : users_tables(*status.state);

  Destination destination(how.directory);
  for (Saver saver(cluster); const Table& table : tables) {
    const std::string file = record_file_name(manifest.tables.size() + 1, table.name);
    if (const std::optional<Fingerprint> saved = saver.save(table, destination.add(file)))
      manifest.tables.push_back({schema_of(table, status), file, *saved});
  }
  destination.finish(manifest);
  if (const auto doubt = doubt_about(status, cluster))
    remark(fmt::format("{}, so the backup may lack writes that were made at --consistency one.", *doubt));
  return manifest;
}

}  // namespace
}  // namespace backup

void run_backup(const CommonOptions& options, const BackupOptions& how) {
  backup::Manifest manifest;
  try {
    manifest = backup::back_up(options, how);
  } catch (const Failure& failure) {
    throw Failure(failure.outcome, fmt::format("{}\nNo backup was made.", failure.what()));
  } catch (const StorageError& error) {
    throw Failure(Outcome::failed, fmt::format("{}\nNo backup was made.", error.what()));
  }
  print(options.json ? backup::summary_json(manifest)
                     : fmt::format("Backed up {} to {}.\n", backup::summary(manifest),
                                   printable(how.directory.string())));
}

}  // namespace gyre::cli
