#include "storage/files/database.h"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <lmdb.h>

#include "base/bytes.h"
#include "storage/files/inspector.h"
#include "storage/files/seal.h"

namespace gyre::lmdb {
namespace {

MDB_val to_val(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

std::string_view to_view(const MDB_val& val) { return {static_cast<const char*>(val.mv_data), val.mv_size}; }

bool disk_is_full(const Path& path) {
  std::error_code ignored;
  return std::filesystem::space(path, ignored).available < kMiB;
}

}  // namespace

void Close::operator()(MDB_env* environment) const { mdb_env_close(environment); }
void Close::operator()(MDB_txn* transaction) const { mdb_txn_abort(transaction); }
void Close::operator()(MDB_cursor* cursor) const { mdb_cursor_close(cursor); }

Database::Database(Path path, size_t map_bytes, unsigned trees)
    : path_(std::move(path)), map_bytes_(map_bytes) {
  MDB_env* environment = nullptr;
  check(mdb_env_create(&environment));
  environment_.reset(environment);
  check(mdb_env_set_mapsize(environment, map_bytes));
  check(mdb_env_set_maxdbs(environment, trees));
  check(mdb_env_open(environment, path_.c_str(), MDB_NOSUBDIR | MDB_NOLOCK, 0600));

  // LMDB sets close-on-exec on all of its descriptors but this one.
  int descriptor = -1;
  check(mdb_env_get_fd(environment, &descriptor));
  if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) check(errno);
}

size_t Database::page_bytes() const {
  MDB_stat statistics{};
  check(mdb_env_stat(environment_.get(), &statistics));
  return statistics.ms_psize;
}

bool Database::has_given_up() const {
  MDB_txn* probe = nullptr;
  const int status = mdb_txn_begin(environment_.get(), nullptr, MDB_RDONLY, &probe);
  mdb_txn_abort(probe);
  return status == MDB_PANIC;
}

void Database::check(int status) const {
  if (status == MDB_SUCCESS) return;
  if (status == MDB_MAP_FULL) {
    throw MapFull(fmt::format("{}: has outgrown its map of {} bytes", path_.string(), map_bytes_));
  }
  if (status == MDB_CORRUPTED || status == MDB_PAGE_NOTFOUND) fail_as_damaged(path_, mdb_strerror(status));
  // LMDB reports any short write as EIO.
  fail(path_, mdb_strerror(status == EIO && disk_is_full(path_) ? ENOSPC : status));
}

bool Database::found(int status) const {
  if (status == MDB_NOTFOUND) return false;
  check(status);
  return true;
}

Transaction::Transaction(const Database& database, Mode mode, Inspector* inspector)
    : database_(database), mode_(mode), inspector_(inspector) {
  MDB_txn* transaction = nullptr;
  database_.check(
      mdb_txn_begin(database.environment_.get(), nullptr, mode == Mode::read ? MDB_RDONLY : 0, &transaction));
  transaction_.reset(transaction);
}

Tree Transaction::open(const char* name) {
  MDB_dbi tree = 0;
  if (!database_.found(
          mdb_dbi_open(transaction_.get(), name, mode_ == Mode::write ? MDB_CREATE : 0, &tree))) {
    fail_as_damaged(path(), fmt::format("its tree `{}` is missing", name));
  }
  if (inspector_ != nullptr) inspector_->admit(name, Tree{tree});
  return Tree{tree};
}

std::optional<std::string_view> Transaction::get(Tree tree, std::string_view key) const {
  inspect_around(tree, key);
  MDB_val key_val = to_val(key);
  MDB_val value_val{};
  if (!database_.found(mdb_get(transaction_.get(), static_cast<MDB_dbi>(tree), &key_val, &value_val))) {
    return std::nullopt;
  }
  return unsealed(to_view(value_val));
}

// LMDB does not say where its map is. But the catalogue is so short that it lies at the very end of its page,
// and a page begins with its number.
Finder Transaction::finder_for(const char* name) const {
  MDB_dbi catalogue = 0;
  database_.check(mdb_dbi_open(transaction_.get(), nullptr, 0, &catalogue));
  MDB_val key = to_val(name);
  MDB_val value{};
  database_.check(mdb_get(transaction_.get(), catalogue, &key, &value));
  const auto* header = static_cast<const char*>(value.mv_data);
  const size_t page_bytes = database_.page_bytes();
  const char* page =
      header + (kLeastPageBytes - reinterpret_cast<uintptr_t>(header) % kLeastPageBytes) - page_bytes;
  return {page - load_native<PageHeader>(page).number * page_bytes, page_bytes,
          load_native<TreeHeader>(header)};
}

void Transaction::get_each(Tree tree, const Finder& finder, std::span<const std::string_view> keys,
                           std::span<std::optional<std::string_view>> values) const {
  for (const std::string_view key : keys) inspect_around(tree, key);
  finder.find(keys, values);
  for (std::optional<std::string_view>& value : values) {
    if (value) value = unsealed(*value);
  }
}

size_t Transaction::count(Tree tree) const {
  MDB_stat statistics{};
  database_.check(mdb_stat(transaction_.get(), static_cast<MDB_dbi>(tree), &statistics));
  return statistics.ms_entries;
}

void Transaction::put(Tree tree, std::string_view key, std::string_view value) {
  Cursor(*this, tree).put(key, value);
}

void Transaction::commit() { database_.check(mdb_txn_commit(transaction_.release())); }

void Transaction::inspect_around(Tree tree, std::string_view key) const {
  if (inspector_ != nullptr) inspector_->inspect_around(tree, key);
}

std::string_view Transaction::unsealed(std::string_view stored) const {
  if (stored.size() < kSealBytes) fail_as_damaged(path(), "an entry has lost its checksum");
  return stored.substr(kSealBytes);
}

Cursor::Cursor(const Transaction& transaction, Tree tree) : transaction_(transaction), tree_(tree) {
  MDB_cursor* cursor = nullptr;
  transaction_.database_.check(
      mdb_cursor_open(transaction.transaction_.get(), static_cast<MDB_dbi>(tree), &cursor));
  cursor_.reset(cursor);
}

std::optional<Entry> Cursor::seek(std::string_view key) {
  transaction_.inspect_around(tree_, key);
  return move(key.empty() ? MDB_FIRST : MDB_SET_RANGE, key);
}

std::optional<Entry> Cursor::next() {
  transaction_.inspect_around(tree_, key_);
  return move(MDB_NEXT);
}

std::optional<Entry> Cursor::seek_back(std::string_view key) {
  const std::optional<Entry> found = seek(key);
  return !found ? move(MDB_LAST) : found->key == key ? found : previous();
}

std::optional<Entry> Cursor::previous() {
  transaction_.inspect_around(tree_, key_);
  return move(MDB_PREV);
}

std::optional<Entry> Cursor::last() { return move(MDB_LAST); }

void Cursor::put(std::string_view key, std::string_view value) {
  MDB_val key_val = to_val(key);
  MDB_val room{kSealBytes + value.size(), nullptr};
  transaction_.database_.check(mdb_cursor_put(cursor_.get(), &key_val, &room, MDB_RESERVE));
  char* stored = static_cast<char*>(room.mv_data);
  store_big(stored, seal_of(key, value, value.size()));
  value.copy(stored + kSealBytes, value.size());
}

void Cursor::erase(std::string_view key) {
  if (move(MDB_SET, key)) transaction_.database_.check(mdb_cursor_del(cursor_.get(), 0));
}

std::optional<Entry> Cursor::move(int operation, std::string_view key) {
  MDB_val key_val = to_val(key);
  MDB_val value_val{};
  if (!transaction_.database_.found(
          mdb_cursor_get(cursor_.get(), &key_val, &value_val, static_cast<MDB_cursor_op>(operation)))) {
    return std::nullopt;
  }
  key_ = to_view(key_val);
  return Entry{key_, transaction_.unsealed(to_view(value_val))};
}

}  // namespace gyre::lmdb
