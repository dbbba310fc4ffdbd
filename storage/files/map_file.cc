#include "storage/files/map_file.h"

#include <concepts>
#include <string>

#include <fmt/format.h>

#include "base/bytes.h"

namespace gyre {
namespace {

using Mode = lmdb::Transaction::Mode;

// It covers what the records mean too: the summaries, and the notes of the local table.
constexpr uint32_t kMapFormat = 2;

constexpr unsigned kTrees = 3;
constexpr ptrdiff_t kLookAhead = 8;  // The records lie all over the heap.
constexpr const char* kMetaTree = "meta";
constexpr const char* kRootTree = "records";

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
  return {transaction.open(kRootTree), transaction.open("branches")};
}

}  // namespace

void MapFile::create(const Path& path, size_t map_bytes) {
  remove_file(path);
  const lmdb::Database database(path, map_bytes, kTrees);
  lmdb::Transaction transaction(database, Mode::write);
  const lmdb::Tree meta = transaction.open(kMetaTree);
  transaction.put(meta, kFormatKey, big_endian(kMapFormat));
  put_marks(transaction, meta, {});
  open_trie(transaction);
  transaction.commit();
}

MapFile::MapFile(const Path& path, size_t map_bytes, lmdb::Inspector* inspector)
    : database(path, map_bytes, kTrees) {
  lmdb::Transaction transaction(database, Mode::read, inspector);
  meta = transaction.open(kMetaTree);
  expect_format(path, get_number<uint32_t>(transaction, meta, kFormatKey), kMapFormat);
  trie = open_trie(transaction);
  transaction.commit();
}

void MapFile::write(std::span<const Record> records, LogMarks marks) const {
  lmdb::Transaction transaction(database, Mode::write);
  for (TrieWriter writer(transaction, trie); const Record& record : records) {
    if (records.data() + records.size() - &record > kLookAhead) (&record)[kLookAhead].prefetch();
    const RecordView view = record.view();
    if (view.kind() == RecordKind::dropped) {
      writer.erase(view.key());
    } else {
      writer.put(view.key(), view.body());
    }
  }
  put_marks(transaction, meta, marks);
  transaction.commit();
}

lmdb::Finder MapFile::finder_of_root(const lmdb::Transaction& transaction) {
  return transaction.finder_for(kRootTree);
}

LogMarks MapFile::marks(const lmdb::Transaction& transaction) const {
  return {get_number<LogPosition>(transaction, meta, kNeededFromKey),
          get_number<LogPosition>(transaction, meta, kSyncedToKey)};
}

}  // namespace gyre
