#include "storage/files/map_copy.h"

#include <algorithm>
#include <vector>

namespace gyre {
namespace {

// Nothing depends on the copy yet, so damage to it says nothing against the store.
auto as_scratch(const auto& work) {
  try {
    return work();
  } catch (const DamageError& error) {
    throw StorageError(error.what());
  }
}

}  // namespace

MapCopy::MapCopy(const Path& path, size_t map_bytes) {
  as_scratch([&] {
    MapFile::create(path, map_bytes);
    file_.emplace(path, map_bytes);
  });
}

bool MapCopy::extend(const MapFile& original, size_t bytes) {
  const lmdb::Transaction reading(original.database, lmdb::Transaction::Mode::read);
  std::vector<Record> records;
  size_t read = 0;
  const auto take = [&](std::string_view key, std::string_view body) {
    read += records.emplace_back(verified({key, body})).bytes().size();
    return read < bytes;
  };
  const std::string beyond_all_tables(sizeof(TableId), '\xff');
  TrieReader(reading, original.trie).scan({next_, beyond_all_tables}, take, Direction::forward);
  const LogMarks marks = original.marks(reading);
  as_scratch([&] { file_->write(records, marks); });
  if (read < bytes) return true;

  next_ = position_after(records.back().key());
  const auto entries = [](const MapFile& file, const lmdb::Transaction& transaction) {
    return static_cast<double>(transaction.count(file.trie.root) + transaction.count(file.trie.branches));
  };
  const double copied =
      as_scratch([&] { return entries(*file_, {file_->database, lmdb::Transaction::Mode::read}); });
  progress_ = copied / entries(original, reading);
  return false;
}

void MapCopy::follow(std::span<const Record> records, LogMarks marks) {
  const auto end = std::ranges::lower_bound(records, std::string_view(next_), {}, &Record::key);
  if (end != records.begin()) as_scratch([&] { file_->write({records.begin(), end}, marks); });
}

}  // namespace gyre
