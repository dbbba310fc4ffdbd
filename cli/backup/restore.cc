// A restore reads the whole backup once to check it, and asks the cluster whether anything is in the way.
// Only then does it make the tables, and read the backup again to fill them.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/backup/commands.h"
#include "cli/backup/loader.h"
#include "cli/backup/manifest.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace backup {
namespace {

// With only the tables that were asked for, under the names that they are to have.
Manifest read_chosen(const BackupOptions& how) {
  Manifest manifest = read_manifest(how.directory);
  if (!how.table) return manifest;
  std::vector<std::string> names;
  names.reserve(manifest.tables.size());
  for (const SavedTable& table : manifest.tables) names.push_back(table.schema.name);
  std::erase_if(manifest.tables, [&](const SavedTable& table) { return table.schema.name != *how.table; });
  if (manifest.tables.empty()) {
    throw std::invalid_argument(
        fmt::format("the backup has no table '{}', only {}.", printable(*how.table), listed(names)));
  }
  manifest.tables.front().schema.name = how.new_name.value_or(*how.table);
  return manifest;
}

// One reading of the backup, which shows its progress.
class Pass {
 public:
  Pass(const Path& directory, const Manifest& manifest)
      : directory_(directory), total_(static_cast<double>(total_of(manifest.tables).records)) {}

  void read(const SavedTable& table, const std::function<void(SavedRecord&&)>& visit) {
    read_record_file(directory_ / table.file, table.fingerprint, [&](SavedRecord&& record) {
      visit(std::move(record));
      ++records_;
      meter_.count(records_, static_cast<double>(records_) / total_);
    });
  }

 private:
  const Path& directory_;
  double total_;
  uint64_t records_ = 0;
  Meter meter_;
};

Manifest read_checked(const BackupOptions& how) {
  Manifest manifest = read_chosen(how);
  Pass pass(how.directory, manifest);
  for (const SavedTable& table : manifest.tables) pass.read(table, [](SavedRecord&&) {});
  return manifest;
}

bool has_records(PatientClient& cluster, const std::string& table) {
  bool found = false;
  cluster.scan(table, {.limit = 1, .keys_only = true}, [&](const Page& page) {
    found = !page.entries.empty();
    return !found;
  });
  return found;
}

void require_room(PatientClient& cluster, const Manifest& manifest, Existing existing) {
  const Status status = cluster.current_status();
  std::vector<std::string> occupied;
  for (const SavedTable& table : manifest.tables) {
    const std::string& name = table.schema.name;
    if (const auto clash = find_clash(table.schema, status)) {
      throw Failure(Outcome::condition_failed,
                    *clash + ". Drop that, or restore the table under another name with --table and --as.");
    }
    if (existing == Existing::refuse && status.state->table_named(name) != nullptr &&
        has_records(cluster, name))
      occupied.push_back(fmt::format("'{}'", name));
  }
  if (occupied.empty()) return;
  throw Failure(
      Outcome::condition_failed,
      fmt::format("there are records in {} already. With --keep-existing they stay as they are, and "
                  "with --overwrite the backup's replace those under the same keys.",
                  listed(occupied)));
}

// Indexes and spreads come before the records, which then need not be read again or moved.
Status make_table(PatientClient& cluster, const Schema& table) {
  Status status = result_of<Status>(cluster.send(table.name, table.options));
  for (const CreateIndex& index : table.indexes) status = result_of<Status>(cluster.send(table.name, index));
  for (const SpreadKeys& spread : table.spreads) {
    if (is_spread(spread, find_table(status, table.name), status.state->directory)) continue;
    const Reply reply = cluster.send(table.name, spread);
    if (reply.outcome == Outcome::bad_request) {
      remark(fmt::format("A spread of the table '{}' is left out: {}", table.name, reply.error));
    } else {
      status = result_of<Status>(reply);
    }
  }
  return status;
}

Status await(PatientClient& cluster, std::string work, std::function<bool(const Status&)> until) {
  return follow(Follower(cluster.options().addresses(), cluster.options().security),
                {.until = std::move(until),
                 .longest_silence = Patience(cluster.options()).limit(),
                 .giving_up = Outcome::unavailable,
                 .work = [work = std::move(work)](const Status&) { return work; }});
}

bool indexes_are_ready(const Status& status, const Manifest& manifest) {
  return std::ranges::all_of(manifest.tables, [&](const SavedTable& saved) {
    return std::ranges::all_of(find_table(status, saved.schema.name).indexes, &Index::ready);
  });
}

// The slowest of the peers' clocks, so that no wrong one makes a value seem expired.
WallTime cluster_time(const Status& status) {
  WallTime earliest = kNeverExpires;
  for (const Report* report : status.reports()) earliest = std::min(earliest, report->clock);
  return earliest == kNeverExpires ? WallTime() : earliest;
}

Omissions fill(PatientClient& cluster, const Manifest& manifest, const BackupOptions& how) {
  Epoch made_in = 0;
  for (const SavedTable& table : manifest.tables)
    made_in = std::max(made_in, make_table(cluster, table.schema).state->epoch);
  const WallTime now = cluster_time(await(cluster, "making the tables", [&](const Status& status) {
    return std::ranges::all_of(status.reports(), [&](const Report* report) {
      return report->epoch >= made_in || !report->disk_fault.empty();
    });
  }));

  Omissions omissions;
  for (Pass pass(how.directory, manifest); const SavedTable& table : manifest.tables) {
    Loader loader(cluster, table.schema, how.existing, now, omissions);
    pass.read(table, [&](SavedRecord&& record) { loader.add(std::move(record)); });
    loader.settle();
  }
  await(cluster, "building the indexes", [&](const Status& status) {
    return status.state->epoch >= made_in && indexes_are_ready(status, manifest);
  });
  return omissions;
}

void report_restored(const Manifest& manifest, const Omissions& omissions, bool json) {
  const uint64_t written =
      total_of(manifest.tables).records - omissions.expired - omissions.kept - omissions.refused;
  size_t pins = 0;
  for (const SavedTable& table : manifest.tables) pins += table.schema.pins.size();
  if (json) {
    return print(fmt::format(
        R"({{"tables":{},"restored":{},"expired":{},"kept":{},"short":{},"refused":{},"unpinned":{}}})"
        "\n",
        manifest.tables.size(), written, omissions.expired, omissions.kept, omissions.short_of_siblings,
        omissions.refused, pins));
  }
  std::string text = fmt::format("Restored {} into {}.\n", counted(written, "record", "records"),
                                 counted(manifest.tables.size(), "table", "tables"));
  if (omissions.expired > 0)
    text += counted(omissions.expired, "record has", "records have") + " expired since the backup.\n";
  if (omissions.kept > 0)
    text += counted(omissions.kept, "record was", "records were") + " there already, and not changed.\n";
  if (omissions.short_of_siblings > 0) {
    text += fmt::format(
        "{} only some of the backup's siblings, as a resolved conflict or an interrupted restore leaves "
        "them. "
        "--overwrite mends that, but replaces every other key of the backup too.\n",
        counted(omissions.short_of_siblings, "of them has", "of them have"));
  }
  if (pins > 0) {
    text += fmt::format("{} pinned. Pins name peers, so they are not restored: {} lists them.\n",
                        counted(pins, "key was", "keys were"), kManifestName);
  }
  print(text);
}

// Runs one stage, and adds to any error where that leaves things.
template <class Stage>
auto with_consequence(std::string_view consequence, const Stage& stage) {
  try {
    return stage();
  } catch (const Failure& failure) {
    throw Failure(failure.outcome, fmt::format("{}\n{}", failure.what(), consequence));
  } catch (const StorageError& error) {
    throw Failure(Outcome::bad_request, fmt::format("{}\n{}", error.what(), consequence));
  }
}

}  // namespace
}  // namespace backup

void run_restore(const CommonOptions& options, const BackupOptions& how) {
  using namespace backup;
  constexpr std::string_view kUntouched = "Nothing was restored.";
  const Manifest manifest = with_consequence(kUntouched, [&] { return read_checked(how); });
  if (how.only_check) {
    return print(options.json ? summary_json(manifest)
                              : fmt::format("The backup is whole: {}, from {}.\n", summary(manifest),
                                            format_timestamp(manifest.began)));
  }
  PatientClient cluster(options);
  with_consequence(kUntouched, [&] { require_room(cluster, manifest, how.existing); });
  const Omissions omissions =
      with_consequence(fmt::format("The restore is unfinished. To finish it, run it again with {}.",
                                   how.existing == Existing::overwrite ? "--overwrite" : "--keep-existing"),
                       [&] { return fill(cluster, manifest, how); });
  report_restored(manifest, omissions, options.json);
  if (omissions.refused == 0) return;
  throw Failure(Outcome::failed, fmt::format("{} not wholly restored, first {}",
                                             counted(omissions.refused, "record was", "records were"),
                                             omissions.first_refusal));
}

}  // namespace gyre::cli
