// Looks up many keys abreast. A lookup in a large tree waits for a dozen cache misses, one after another, and
// LMDB can only do one at a time. This takes the same steps through the same pages, but a step for each key
// in turn, having asked the processor for the next one's memory. That is several times quicker.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "storage/files/pages.h"

namespace gyre::lmdb {

// It trusts the pages as LMDB does, and lives no longer than the reading transaction that it comes from.
class Finder {
 public:
  Finder(const char* map, size_t page_bytes, const TreeHeader& tree)
      : map_(map), page_bytes_(page_bytes), tree_(tree) {}

  void find(std::span<const std::string_view> keys, std::span<std::optional<std::string_view>> values) const;

 private:
  struct Lane;

  const char* page(PageNumber number) const { return map_ + number * page_bytes_; }
  static void search_pages(std::span<Lane> lanes);
  std::optional<std::string_view> value_in(const Lane& lane) const;

  const char* map_;
  size_t page_bytes_;
  TreeHeader tree_;
};

}  // namespace gyre::lmdb
