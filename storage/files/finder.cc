#include "storage/files/finder.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/fetch_ahead.h"

namespace gyre::lmdb {
namespace {

constexpr size_t kAbreast = 32;
constexpr size_t kOffsetsBytes = 192;     // Of most branches.
constexpr size_t kValueAheadBytes = 256;  // The processor foresees the rest by itself.

std::string_view key_of(const char* node) {
  return {node + sizeof(NodeHeader), load_native<NodeHeader>(node).key_bytes};
}

bool is_at_or_before(std::string_view one, std::string_view other) {
  if (std::min(one.size(), other.size()) >= sizeof(uint64_t)) [[likely]] {
    const auto ones = load_big<uint64_t>(&one.front());
    const auto others = load_big<uint64_t>(&other.front());
    if (ones != others) [[likely]]
      return ones < others;
  }
  return one <= other;
}

}  // namespace

// The last node that is not above the key is among `count` from `first` on. A branch's first has no key.
struct Finder::Lane {
  std::string_view key;
  const char* page;
  size_t first;
  size_t count;

  const char* node(size_t index) const { return page + node_offset(page, index); }
  const char* middle() const { return node(first + count / 2); }
};

void Finder::find(std::span<const std::string_view> keys,
                  std::span<std::optional<std::string_view>> values) const {
  if (tree_.depth == 0) return void(std::ranges::fill(values, std::nullopt));
  std::array<Lane, kAbreast> all;
  for (size_t done = 0; done < keys.size(); done += kAbreast) {
    const std::span lanes(all.data(), std::min(kAbreast, keys.size() - done));
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = {keys[done + i], page(tree_.root)};
    search_pages(lanes);
    for (size_t below = tree_.depth - 1; below > 0; --below) {
      for (Lane& lane : lanes) {
        lane.page = page(load_native<NodeHeader>(lane.node(lane.first)).child());
        fetch_ahead(lane.page, below > 1 ? kOffsetsBytes : 1);
      }
      search_pages(lanes);
    }
    for (size_t i = 0; i < lanes.size(); ++i) values[done + i] = value_in(lanes[i]);
  }
}

void Finder::search_pages(std::span<Lane> lanes) {
  constexpr size_t kUpToKeyBytes = sizeof(NodeHeader) + sizeof(uint64_t);
  size_t most = 0;
  for (Lane& lane : lanes) {
    lane.first = 0;
    lane.count = load_native<PageHeader>(lane.page).nodes();
    most = std::max(most, lane.count);
    fetch_ahead(lane.middle(), kUpToKeyBytes);
  }
  // A lane that is done takes steps of nothing, which is cheaper than to ask whether it is.
  for (; most > 1; most -= most / 2) {
    for (Lane& lane : lanes) {
      const size_t half = lane.count / 2;
      lane.first += half * static_cast<size_t>(is_at_or_before(key_of(lane.middle()), lane.key));
      lane.count -= half;
      fetch_ahead(lane.middle(), kUpToKeyBytes);
    }
  }
}

std::optional<std::string_view> Finder::value_in(const Lane& lane) const {
  const char* node = lane.node(lane.first);
  const std::string_view key = key_of(node);
  if (key != lane.key) return std::nullopt;
  const auto header = load_native<NodeHeader>(node);
  const char* value = key.end();
  if (header.flags == NodeHeader::kOverflows)
    value = page(load_native<PageNumber>(value)) + sizeof(PageHeader);
  fetch_ahead(value, std::min<size_t>(header.value_bytes, kValueAheadBytes));
  return std::string_view(value, header.value_bytes);
}

}  // namespace gyre::lmdb
