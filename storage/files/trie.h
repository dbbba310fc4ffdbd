// An ordered map with keys of any length, on LMDB, whose keys are short.
//
// A key is cut into pieces of 500 bytes and a last, shorter one, which may be empty. A full piece leads
// to a numbered branch, where the key goes on; the last piece holds the value.
//
//     root:      first piece              -> value, or number of a branch (8)
//     branches:  number (8) | next piece  -> value, or number of a branch (8)
//
// So a short key is one plain entry, keys share the entries of a common prefix, and a walk in depth
// meets the keys in byte order. No branch is empty, and each has a higher number than its parent.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "ring/key.h"
#include "storage/files/database.h"

namespace gyre {

struct Trie {
  lmdb::Tree root;
  lmdb::Tree branches;
};

class TrieReader {
 public:
  // Returns false to stop.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  TrieReader(const lmdb::Transaction& transaction, Trie trie) : transaction_(transaction), trie_(trie) {}

  std::optional<std::string_view> find(std::string_view key) const;
  // The finder is that of the root.
  void find_each(const lmdb::Finder& finder, std::span<const std::string_view> keys,
                 std::span<std::optional<std::string_view>> values) const;
  void scan(const KeyRange& range, const Visit& visit, Direction direction) const;

 private:
  bool walk(uint64_t branch, std::string_view path, std::optional<std::string_view> from, const Visit& visit,
            Direction direction) const;

  const lmdb::Transaction& transaction_;
  Trie trie_;
};

// Fastest when keys come in order. No key is empty.
class TrieWriter {
 public:
  TrieWriter(lmdb::Transaction& transaction, Trie trie);

  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);

 private:
  void erase_below(uint64_t branch, std::string_view rest);
  bool is_empty(uint64_t branch);
  lmdb::Cursor& cursor_for(uint64_t branch);

  lmdb::Transaction& transaction_;
  Trie trie_;
  lmdb::Cursor root_;
  lmdb::Cursor branches_;
  uint64_t highest_branch_;
};

}  // namespace gyre
