// The little of LMDB that Gyre uses, with owners for its handles. Every failure is a StorageError.
// Keys have 1 to kMaxKeyBytes bytes. Values are sealed. Views last until their transaction ends or writes.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "storage/files/file.h"
#include "storage/files/finder.h"

struct MDB_cursor;
struct MDB_env;
struct MDB_txn;

namespace gyre::lmdb {

inline constexpr size_t kMaxKeyBytes = 511;

class MapFull : public StorageError {
 public:
  using StorageError::StorageError;
};

class Inspector;

// A named database within the file.
enum class Tree : unsigned {};

struct Entry {
  std::string_view key;
  std::string_view value;
};

struct Close {
  void operator()(MDB_env* environment) const;
  void operator()(MDB_txn* transaction) const;
  void operator()(MDB_cursor* cursor) const;
};

// It takes no locks. A reader is safe beside a writer only if it began after the last commit.
class Database {
 public:
  // Makes a new database if the file is missing or empty. It can never grow beyond `map_bytes`.
  Database(Path path, size_t map_bytes, unsigned trees);

  const Path& path() const { return path_; }
  size_t page_bytes() const;
  size_t map_bytes() const { return map_bytes_; }
  // After failing to write a meta page, LMDB begins no more transactions. Those under way go on.
  bool has_given_up() const;

 private:
  friend class Transaction;
  friend class Cursor;

  void check(int status) const;
  // As `check`, but MDB_NOTFOUND is an answer.
  bool found(int status) const;

  Path path_;
  size_t map_bytes_;
  std::unique_ptr<MDB_env, Close> environment_;
};

// One that writes begins and ends on one thread, and is undone unless it is committed.
class Transaction {
 public:
  enum class Mode { read, write };

  // A reader needs the `inspector` of its file until that has finished.
  Transaction(const Database& database, Mode mode, Inspector* inspector = nullptr);

  const Path& path() const { return database_.path(); }

  // Makes a missing tree if this transaction writes. Others may use the tree once this one has committed.
  Tree open(const char* name);
  std::optional<std::string_view> get(Tree tree, std::string_view key) const;
  // These two are for a reader. The finder is that of the tree.
  Finder finder_for(const char* name) const;
  void get_each(Tree tree, const Finder& finder, std::span<const std::string_view> keys,
                std::span<std::optional<std::string_view>> values) const;
  size_t count(Tree tree) const;
  void put(Tree tree, std::string_view key, std::string_view value);
  // Syncs what was written. No cursor may be left.
  void commit();

 private:
  friend class Cursor;

  void inspect_around(Tree tree, std::string_view key) const;
  std::string_view unsealed(std::string_view stored) const;

  const Database& database_;
  Mode mode_;
  Inspector* inspector_;
  std::unique_ptr<MDB_txn, Close> transaction_;
};

// Work on a key in the page where the cursor stands skips the descent from the root.
class Cursor {
 public:
  Cursor(const Transaction& transaction, Tree tree);

  // The first entry at or after `key`, which may be empty.
  std::optional<Entry> seek(std::string_view key);
  // The last at or before it.
  std::optional<Entry> seek_back(std::string_view key);
  std::optional<Entry> next();
  std::optional<Entry> previous();
  // Only for a writer.
  std::optional<Entry> last();

  void put(std::string_view key, std::string_view value);
  // The key may be absent.
  void erase(std::string_view key);

 private:
  std::optional<Entry> move(int operation, std::string_view key = {});

  const Transaction& transaction_;
  Tree tree_;
  std::string_view key_;  // Where the last move ended.
  std::unique_ptr<MDB_cursor, Close> cursor_;
};

}  // namespace gyre::lmdb
