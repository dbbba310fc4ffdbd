// Reads the pages of LMDB's file without trusting a byte of them. Anything that LMDB cannot have written is a
// DamageError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/files/file.h"
#include "storage/files/pages.h"

namespace gyre::lmdb {

// MDB_meta.
struct Meta {
  uint32_t magic;
  uint32_t version;
  uint64_t address, map_bytes;
  TreeHeader free_list;
  TreeHeader catalogue;  // Maps the name of each other tree to its header.
  PageNumber last_page;
  uint64_t transaction;
};

struct Node {
  std::string_view key;
  std::string_view value;  // Empty if there is a `page`.
  size_t value_bytes = 0;
  std::optional<PageNumber> page;  // A branch's child, or the first of the overflow pages with the value.
  bool names_tree = false;
};

// Any thread may use it.
class PageReader {
 public:
  using Kind = PageKind;

  explicit PageReader(const Path& path);

  // The newer of the two.
  const Meta& meta() const { return meta_; }
  // LMDB need not write the last pages, if they are free.
  uint64_t pages_in_file() const { return pages_in_file_; }

  // Of a branch or a leaf, which has at least one. They borrow `buffer`.
  std::vector<Node> nodes(PageNumber page, Kind kind, std::string& buffer) const;
  // Reads at most `limit` bytes of a node's value from its overflow pages, and returns how many those are.
  uint64_t read_overflow(const Node& node, size_t limit, std::string& into) const;

  void expect(bool condition, PageNumber page, std::string_view otherwise) const;

 private:
  Meta read_meta(PageNumber page, size_t page_bytes) const;
  Meta newer_meta() const;
  void read(PageNumber page, size_t page_bytes, Kind kind, size_t bytes, std::string& into) const;

  File file_;
  Meta meta_;
  size_t page_bytes_;
  uint64_t pages_in_file_;
};

}  // namespace gyre::lmdb
