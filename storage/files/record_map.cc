#include "storage/files/record_map.h"

#include <concepts>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/bytes.h"

namespace gyre {
namespace {

using Mode = lmdb::Transaction::Mode;

constexpr uint32_t kMapFormat = 1;

constexpr std::string_view kDataFile = "data.mdb";

constexpr unsigned kTrees = 3;
constexpr ptrdiff_t kLookAhead = 8;  // The records lie all over the heap.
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
  if (!value || value->size() != sizeof(T))
    fail_as_damaged(transaction.path(), fmt::format("its `{}` is damaged", key));
  return load_big<T>(&value->front());
}

void put_marks(lmdb::Transaction& transaction, lmdb::Tree meta, LogMarks marks) {
  transaction.put(meta, kNeededFromKey, big_endian(marks.needed_from));
  transaction.put(meta, kSyncedToKey, big_endian(marks.synced_to));
}

Trie open_trie(lmdb::Transaction& transaction) {
  return {transaction.open("records"), transaction.open("branches")};
}

std::unique_ptr<lmdb::Inspector> inspect(const Path& directory) {
  const Path path = directory / kDataFile;
  if (!path_exists(path)) fail_as_damaged(path, "is missing");
  return std::make_unique<lmdb::Inspector>(path);
}

}  // namespace

bool RecordMap::exists_in(const Path& directory) { return path_exists(directory / kDataFile); }

void RecordMap::create(const Path& directory, size_t map_bytes) {
  remove_file(directory / kDataFile);
  const lmdb::Database database(directory / kDataFile, map_bytes, kTrees);
  lmdb::Transaction transaction(database, Mode::write);
  const lmdb::Tree meta = transaction.open(kMetaTree);
  transaction.put(meta, kFormatKey, big_endian(kMapFormat));
  put_marks(transaction, meta, {});
  open_trie(transaction);
  transaction.commit();
  sync_directory(directory);
}

RecordMap::RecordMap(const Path& directory, size_t map_bytes)
    : inspector_(inspect(directory)),
      map_bytes_(map_bytes),
      opened_(std::make_shared<Opened>(directory / kDataFile, map_bytes, inspector_.get())),
      meta_pages_(directory / kDataFile, opened_->database.page_bytes()),
      snapshot_(std::make_unique<Snapshot>(opened_, inspector_.get())) {
  inspector_->start();
}

RecordMap::Opened::Opened(const Path& path, size_t map_bytes, lmdb::Inspector* inspector)
    : database(path, map_bytes, kTrees) {
  lmdb::Transaction transaction(database, Mode::read, inspector);
  meta = transaction.open(kMetaTree);
  expect_format(path, get_number<uint32_t>(transaction, meta, kFormatKey), kMapFormat);
  trie = open_trie(transaction);
  transaction.commit();
}

RecordMap::Snapshot::Snapshot(std::shared_ptr<const Opened> of, lmdb::Inspector* inspector)
    : opened(std::move(of)), transaction(opened->database, Mode::read, inspector) {}

void RecordMap::write(std::span<const Record> records, LogMarks marks) {
  if (inspector_) inspector_->finish();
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
}

void RecordMap::commit(std::span<const Record> records, LogMarks marks) {
  lmdb::Transaction transaction(opened_->database, Mode::write);
  for (TrieWriter trie(transaction, opened_->trie); const Record& record : records) {
    if (records.data() + records.size() - &record > kLookAhead) (&record)[kLookAhead].prefetch();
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

void RecordMap::refresh() {
  snapshot_ = std::make_unique<Snapshot>(opened_);
  inspector_.reset();
}

LogMarks RecordMap::marks() const {
  return {get_number<LogPosition>(snapshot_->transaction, snapshot_->opened->meta, kNeededFromKey),
          get_number<LogPosition>(snapshot_->transaction, snapshot_->opened->meta, kSyncedToKey)};
}

std::optional<std::string_view> RecordMap::find(std::string_view key) const {
  return TrieReader(snapshot_->transaction, snapshot_->opened->trie).find(key);
}

void RecordMap::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
                     Direction direction) const {
  TrieReader(snapshot_->transaction, snapshot_->opened->trie)
      .scan(
          range, [&](std::string_view key, std::string_view body) { return visit({key, body}); }, direction);
}

}  // namespace gyre
