#include "storage/files/record_map.h"

#include <concepts>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/bytes.h"

namespace gyre {
namespace {

using Mode = lmdb::Transaction::Mode;

constexpr uint32_t kFormat = 1;

constexpr std::string_view kDataFile = "data.mdb";
constexpr std::string_view kSizeFile = "data.size";

constexpr unsigned kTrees = 3;
constexpr const char* kMetaTree = "meta";

constexpr std::string_view kFormatKey = "format";
constexpr std::string_view kNeededFromKey = "needed_from";
constexpr std::string_view kSyncedToKey = "synced_to";

std::string big_endian(std::unsigned_integral auto number) {
  std::string bytes;
  append_big(bytes, number);
  return bytes;
}

template <std::unsigned_integral T>
T get_number(const lmdb::Transaction& transaction, lmdb::Tree meta, std::string_view key) {
  const std::optional<std::string_view> value = transaction.get(meta, key);
  if (!value || value->size() != sizeof(T)) fail(transaction.path(), fmt::format("its `{}` is damaged", key));
  return load_big<T>(&value->front());
}

void put_marks(lmdb::Transaction& transaction, lmdb::Tree meta, LogMarks marks) {
  transaction.put(meta, kNeededFromKey, big_endian(marks.needed_from));
  transaction.put(meta, kSyncedToKey, big_endian(marks.synced_to));
}

Trie open_trie(lmdb::Transaction& transaction) {
  return {transaction.open("records"), transaction.open("branches")};
}

}  // namespace

bool RecordMap::exists_in(const Path& directory) { return path_exists(directory / kDataFile); }

void RecordMap::create(const Path& directory, size_t map_bytes) {
  remove_file(directory / kDataFile);
  const lmdb::Database database(directory / kDataFile, map_bytes, kTrees);
  lmdb::Transaction transaction(database, Mode::write);
  const lmdb::Tree meta = transaction.open(kMetaTree);
  transaction.put(meta, kFormatKey, big_endian(kFormat));
  put_marks(transaction, meta, {});
  open_trie(transaction);
  transaction.commit();

  File note(directory / kSizeFile, File::Mode::create);
  note.write(0, big_endian(File(database.path(), File::Mode::read).size()));
  note.sync();
  sync_directory(directory);
}

RecordMap::RecordMap(const Path& directory, size_t map_bytes)
    : size_guard_(directory),
      map_bytes_(map_bytes),
      opened_(std::make_shared<Opened>(directory / kDataFile, map_bytes)),
      meta_pages_(directory / kDataFile, opened_->database.page_bytes()),
      snapshot_(std::make_unique<Snapshot>(opened_)) {}

RecordMap::Opened::Opened(const Path& path, size_t map_bytes) : database(path, map_bytes, kTrees) {
  lmdb::Transaction transaction(database, Mode::read);
  meta = transaction.open(kMetaTree);
  expect_format(path, get_number<uint32_t>(transaction, meta, kFormatKey), kFormat);
  trie = open_trie(transaction);
  transaction.commit();
}

RecordMap::Snapshot::Snapshot(std::shared_ptr<const Opened> of)
    : opened(std::move(of)), transaction(opened->database, Mode::read) {}

void RecordMap::write(std::span<const Record> records, LogMarks marks) {
  meta_pages_.prepare();
  if (const lmdb::Database& database = opened_->database;
      database.has_given_up() || database.map_bytes() < map_bytes_) {
    opened_ = std::make_shared<Opened>(database.path(), map_bytes_);
  }
  try {
    commit(records, marks);
  } catch (const lmdb::MapFull&) {
    map_bytes_ *= 2;
    throw;
  }
  meta_pages_.committed();
  attempt([&] { size_guard_.note_growth(); });
}

void RecordMap::commit(std::span<const Record> records, LogMarks marks) {
  lmdb::Transaction transaction(opened_->database, Mode::write);
  for (TrieWriter trie(transaction, opened_->trie); const Record& record : records) {
    const RecordView view = record.view();
    if (view.kind() == RecordKind::dropped) {
      trie.erase(view.key());
    } else {
      trie.put(view.key(), view.body());
    }
  }
  put_marks(transaction, opened_->meta, marks);
  transaction.commit();
}

void RecordMap::refresh() { snapshot_ = std::make_unique<Snapshot>(opened_); }

LogMarks RecordMap::marks() const {
  return {get_number<LogPosition>(snapshot_->transaction, snapshot_->opened->meta, kNeededFromKey),
          get_number<LogPosition>(snapshot_->transaction, snapshot_->opened->meta, kSyncedToKey)};
}

std::optional<std::string_view> RecordMap::find(std::string_view key) const {
  return TrieReader(snapshot_->transaction, snapshot_->opened->trie).find(key);
}

void RecordMap::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit) const {
  TrieReader(snapshot_->transaction, snapshot_->opened->trie)
      .scan(range, [&](std::string_view key, std::string_view body) { return visit({key, body}); });
}

RecordMap::SizeGuard::SizeGuard(const Path& directory)
    : data_(directory / kDataFile, File::Mode::write), note_(directory / kSizeFile, File::Mode::write) {
  std::string bytes;
  note_.read(0, sizeof(noted_bytes_), bytes);
  noted_bytes_ = load_big<uint64_t>(bytes.data());
  if (noted_bytes_ == 0) fail(note_.path(), "is damaged");
  if (data_.size() < noted_bytes_) {
    fail(data_.path(), fmt::format("is truncated: it has {} of {} bytes", data_.size(), noted_bytes_));
  }
  // A killed process may have left its last commit in the page cache, and the log is released on its word.
  data_.sync();
  note_growth();
}

// The note needs no sync: the data file never shrinks, so an older note is still true.
void RecordMap::SizeGuard::note_growth() {
  const uint64_t bytes = data_.size();
  if (bytes == noted_bytes_) return;
  note_.write(0, big_endian(bytes));
  noted_bytes_ = bytes;
}

}  // namespace gyre
