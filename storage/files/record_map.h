// The records that checkpoints have written: stored keys mapped to bodies, in LMDB.
//
// `data.mdb` holds the trie's two trees, `records` and `branches`, and the tree `meta`, with `format` (4),
// `needed_from` (8) and `synced_to` (8). Later formats must keep `format` as it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "storage/disk.h"
#include "storage/files/database.h"
#include "storage/files/file.h"
#include "storage/files/inspector.h"
#include "storage/files/meta_pages.h"
#include "storage/files/trie.h"

namespace gyre {

// What a checkpoint knew of the log.
struct LogMarks {
  LogPosition needed_from = 0;
  LogPosition synced_to = 0;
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
  // Ends the life of all that `find` has returned.
  void refresh();

  LogMarks marks() const;
  std::optional<std::string_view> find(std::string_view key) const;
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit, Direction direction) const;

 private:
  // One opening of the file.
  struct Opened {
    Opened(const Path& path, size_t map_bytes, lmdb::Inspector* inspector = nullptr);

    lmdb::Database database;
    lmdb::Tree meta{};
    Trie trie{};
  };

  struct Snapshot {
    explicit Snapshot(std::shared_ptr<const Opened> of, lmdb::Inspector* inspector = nullptr);

    std::shared_ptr<const Opened> opened;
    lmdb::Transaction transaction;
  };

  void commit(std::span<const Record> records, LogMarks marks);

  std::unique_ptr<lmdb::Inspector> inspector_;  // Until the first write shows.
  size_t map_bytes_;
  // Some failures call for a new opening. The snapshot keeps its own, so reads and their views go on.
  std::shared_ptr<const Opened> opened_;
  lmdb::MetaPages meta_pages_;
  std::unique_ptr<const Snapshot> snapshot_;
};

}  // namespace gyre
