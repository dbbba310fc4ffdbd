// One opening of a data file. It holds the trie's two trees, `records` and `branches`, and the tree `meta`,
// with `format` (4), `needed_from` (8) and `synced_to` (8). Later formats must keep `format` as it is.
#pragma once

#include <cstddef>
#include <span>

#include "storage/disk.h"
#include "storage/files/database.h"
#include "storage/files/file.h"
#include "storage/files/trie.h"

namespace gyre {

// What a checkpoint knew of the log.
struct LogMarks {
  LogPosition needed_from = 0;
  LogPosition synced_to = 0;
};

struct MapFile {
  // Makes an empty one, in place of any that is there. Its name is not synced.
  static void create(const Path& path, size_t map_bytes);

  MapFile(const Path& path, size_t map_bytes, lmdb::Inspector* inspector = nullptr);

  // One synced transaction.
  void write(std::span<const Record> records, LogMarks marks) const;
  LogMarks marks(const lmdb::Transaction& transaction) const;
  static lmdb::Finder finder_of_root(const lmdb::Transaction& transaction);

  lmdb::Database database;
  lmdb::Tree meta{};
  Trie trie{};
};

}  // namespace gyre
