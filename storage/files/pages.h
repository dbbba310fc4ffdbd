// How LMDB 0.9's mdb.c lays out its pages, in the machine's byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace gyre::lmdb {

using PageNumber = uint64_t;
static_assert(sizeof(size_t) == sizeof(PageNumber), "LMDB's layout follows the size of size_t");

inline constexpr size_t kLeastPageBytes = 512;

template <class T>
T load_native(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// MDB_db.
struct TreeHeader {
  uint32_t page_bytes;  // Only in the free list's.
  uint16_t flags;
  uint16_t depth;
  uint64_t branch_pages, leaf_pages, overflow_pages, entries;
  PageNumber root;
};

enum class PageKind : uint16_t { branch = 1, leaf = 2, overflow = 4, meta = 8 };

// MDB_page. In a branch or a leaf, the offsets (2) of the nodes follow it, and the nodes fill the page's end.
struct PageHeader {
  PageNumber number;
  uint16_t unused;
  PageKind kind;
  uint16_t offsets_end;  // In an overflow page, these two together are the count of pages.
  uint16_t nodes_begin;

  size_t nodes() const { return (offsets_end - sizeof(PageHeader)) / sizeof(uint16_t); }
};

inline size_t node_offset(const char* page, size_t index) {
  return load_native<uint16_t>(page + sizeof(PageHeader) + index * sizeof(uint16_t));
}

// MDB_node. The key follows it, then a leaf's value or its page's number, then padding to an even size.
struct NodeHeader {
  static constexpr uint16_t kOverflows = 1;
  static constexpr uint16_t kNamesTree = 2;

  uint32_t value_bytes;
  uint16_t flags;
  uint16_t key_bytes;

  // In a branch.
  PageNumber child() const { return PageNumber{flags} << 32 | value_bytes; }
};

}  // namespace gyre::lmdb
