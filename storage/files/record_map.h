// The records that checkpoints have written: stored keys mapped to bodies, in LMDB.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "storage/disk.h"
#include "storage/files/file.h"
#include "storage/files/inspector.h"
#include "storage/files/map_copy.h"
#include "storage/files/map_file.h"
#include "storage/files/meta_pages.h"

namespace gyre {

struct CompactionTerms {
  uint64_t least_bytes = 0;  // That the copy will take.
  uint64_t spare_bytes = 0;  // That must stay free beside it.
  size_t step_bytes = 0;
};

// One thread may write while another does all the rest.
class RecordMap {
 public:
  static bool exists_in(const Path& directory);
  // Durably makes an empty map, in place of any that is there.
  static void create(const Path& directory, size_t map_bytes);

  RecordMap(const Path& directory, size_t map_bytes);

  // One synced transaction. Reads see it only after `refresh`, which must come before the next.
  // One that fails is taken back by the next.
  void write(std::span<const Record> records, LogMarks marks);
  // These two are for the thread that writes. A step counts as a write, and returns as Disk::Compactable's
  // does.
  std::optional<double> compact_some(const CompactionTerms& terms);
  void abandon_copy();
  // Ends the life of all that `find` has returned.
  void refresh();

  LogMarks marks() const;
  std::optional<std::string_view> find(std::string_view key) const;
  void find_each(std::span<const std::string_view> keys,
                 std::span<std::optional<std::string_view>> bodies) const;
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit, Direction direction) const;

 private:
  struct Snapshot {
    explicit Snapshot(std::shared_ptr<const MapFile> of, lmdb::Inspector* inspector = nullptr);

    std::shared_ptr<const MapFile> file;
    lmdb::Transaction transaction;
    lmdb::Finder finder = MapFile::finder_of_root(transaction);
  };

  double copy_some(const CompactionTerms& terms);
  void follow_renaming();

  Path directory_;
  std::unique_ptr<lmdb::Inspector> inspector_;  // Until the first write shows.
  size_t map_bytes_;
  // Some failures call for a new opening. The snapshot keeps its own, so reads and their views go on.
  std::shared_ptr<const MapFile> file_;
  std::optional<lmdb::MetaPages> meta_pages_;
  std::unique_ptr<const Snapshot> snapshot_;

  std::optional<MapCopy> copy_;
  Disk::Failure copy_failure_;  // For the next step to report.
  bool renaming_in_doubt_ = false;
  // Closing it frees its blocks, which can take seconds. So a last step does that, and not the reader.
  std::shared_ptr<const MapFile> replaced_;
};

}  // namespace gyre
