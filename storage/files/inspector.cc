#include "storage/files/inspector.h"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include <pthread.h>

#include "base/bytes.h"
#include "storage/files/seal.h"

namespace gyre::lmdb {
namespace {

using Kind = PageReader::Kind;

constexpr PageNumber kFirstDataPage = 2;
constexpr PageNumber kNoPage = std::numeric_limits<PageNumber>::max();
constexpr unsigned kMaxDepth = 32;
constexpr size_t kWholeValue = std::numeric_limits<size_t>::max();

// The flags that shape a tree. The free list's header holds those of the whole file too.
constexpr uint16_t kTreeFlags = 0x7e;
constexpr uint16_t kIntegerKeys = 0x08;

// Two threads may inspect one leaf at once, so an overflow page may be claimed again by the same node.
// Any other page is claimed once.
constexpr uint64_t kSoleOwner = 1;
uint64_t owner_of_overflow(PageNumber leaf, size_t node) { return leaf << 16 | node; }

bool is_sealed(const Node& node, std::string_view stored) {
  return stored.size() >= kSealBytes &&
         load_big<uint32_t>(&stored.front()) ==
             seal_of(node.key, stored.substr(kSealBytes), node.value_bytes - kSealBytes);
}

}  // namespace

Inspector::Inspector(const Path& path) : reader_(path), owners_(reader_.pages_in_file()) {
  inspect_catalogue();
  inspect_free_list();
}

void Inspector::inspect_catalogue() {
  const Leaves leaves = inspect_branches(reader_.meta().catalogue, Order::bytes);
  for (size_t index = 0; index < leaves.list.size(); ++index) {
    visit_leaf(leaves, index, kWholeValue, [&](PageNumber leaf, const Node& node, std::string_view value) {
      reader_.expect(node.names_tree && value.size() == sizeof(TreeHeader), leaf, "names no tree");
      catalogue_.emplace(node.key, load_native<TreeHeader>(value.data()));
    });
  }
}

// It maps a transaction to the pages that it freed: their count, and then their numbers from the highest
// down.
void Inspector::inspect_free_list() {
  const Meta& meta = reader_.meta();
  const Leaves leaves = inspect_branches(meta.free_list, Order::numbers);
  std::set<PageNumber> unwritten;
  uint64_t free_pages = 0;
  for (size_t index = 0; index < leaves.list.size(); ++index) {
    visit_leaf(leaves, index, kWholeValue, [&](PageNumber leaf, const Node& node, std::string_view value) {
      const auto expect = [&](bool condition) {
        reader_.expect(condition, leaf, "has a bad list of free pages");
      };
      const auto word = [&](size_t at) { return load_native<uint64_t>(&value[at * sizeof(uint64_t)]); };
      const size_t words = value.size() / sizeof(uint64_t);
      const auto transaction = load_native<uint64_t>(node.key.data());
      expect(!node.names_tree && transaction > 0 && transaction <= meta.transaction && words > 0 &&
             word(0) < words);
      for (size_t at = 1; at <= word(0); ++at, ++free_pages) {
        const PageNumber page = word(at);
        expect(page <= meta.last_page && (at == 1 || page < word(at - 1)));
        if (page < owners_.size()) {
          claim(page, kSoleOwner);
        } else {
          expect(unwritten.insert(page).second);
        }
      }
    });
  }
  reader_.expect(meta.last_page < owners_.size() + free_pages, meta.last_page,
                 "is beyond the end of the file");
}

void Inspector::admit(const std::string& name, Tree tree) {
  trees_.emplace(tree, inspect_branches(catalogue_.at(name), Order::bytes));
}

Inspector::Leaves Inspector::inspect_branches(const TreeHeader& header, Order order) {
  const bool flags_fit =
      order == Order::numbers ? (header.flags & kTreeFlags) == kIntegerKeys : header.flags == 0;
  reader_.expect(flags_fit && header.depth < kMaxDepth && (header.depth == 0) == (header.root == kNoPage),
                 header.root, "is the root of a tree with a bad header");
  Leaves leaves{order};
  if (header.depth > 0) descend(header.root, header.depth, {}, leaves);
  leaves.sound = std::vector<std::atomic<bool>>(leaves.list.size());
  return leaves;
}

void Inspector::descend(PageNumber page, unsigned depth, std::string from, Leaves& leaves) {
  claim(page, kSoleOwner);
  if (depth == 1) {
    reader_.expect(leaves.list.empty() || leaves.list.back().from < from, page,
                   "is out of order in its branch");
    leaves.list.push_back({page, std::move(from)});
    return;
  }
  std::string buffer;
  const std::vector<Node> nodes = reader_.nodes(page, Kind::branch, buffer);
  descend(*nodes[0].page, depth - 1, std::move(from), leaves);  // LMDB ignores the first key.
  for (size_t i = 1; i < nodes.size(); ++i) {
    descend(*nodes[i].page, depth - 1, sortable(page, nodes[i].key, leaves.order), leaves);
  }
}

void Inspector::visit_leaf(const Leaves& leaves, size_t index, size_t value_limit, const Visit& visit) {
  const auto& [page, from] = leaves.list[index];
  std::string buffer;
  const std::vector<Node> nodes = reader_.nodes(page, Kind::leaf, buffer);
  const auto key = [&](size_t at) { return sortable(leaves.list[index].page, nodes[at].key, leaves.order); };
  bool ordered = from <= key(0) &&
                 (index + 1 == leaves.list.size() || key(nodes.size() - 1) < leaves.list[index + 1].from);
  for (size_t i = 1; i < nodes.size(); ++i) {
    ordered &= leaves.order == Order::bytes ? nodes[i - 1].key < nodes[i].key : key(i - 1) < key(i);
  }
  reader_.expect(ordered, page, "has a key out of order");

  std::string overflow;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    const uint64_t pages = node.page ? reader_.read_overflow(node, value_limit, overflow) : 0;
    for (uint64_t n = 0; n < pages; ++n) claim(*node.page + n, owner_of_overflow(page, i));
    visit(page, node, node.page ? overflow : node.value);
  }
}

void Inspector::inspect_leaf(Leaves& leaves, size_t index) {
  if (leaves.sound[index]) return;
  visit_leaf(leaves, index, kSealBytes + kSealedValueBytes,
             [&](PageNumber leaf, const Node& node, std::string_view value) {
               reader_.expect(!node.names_tree && is_sealed(node, value), leaf,
                              "has an entry whose checksum does not match");
             });
  leaves.sound[index] = true;
}

// A damaged branch may send a key to the leaf beside its own, and only that one then shows the damage.
void Inspector::inspect_around(Tree tree, std::string_view key) {
  if (complete_) return;
  Leaves& leaves = trees_.at(tree);
  const size_t next =
      std::ranges::upper_bound(leaves.list, key, std::less<>(), &Leaf::from) - leaves.list.begin();
  for (size_t index = next < 2 ? 0 : next - 2; index <= next && index < leaves.list.size(); ++index) {
    inspect_leaf(leaves, index);
  }
}

// In the order of the file, which a disk reads fastest.
void Inspector::inspect_all(const std::stop_token& stop) {
  std::vector<std::tuple<PageNumber, Leaves*, size_t>> all;
  for (auto& [tree, leaves] : trees_) {
    for (size_t index = 0; index < leaves.list.size(); ++index)
      all.emplace_back(leaves.list[index].page, &leaves, index);
  }
  std::ranges::sort(all);
  for (const auto& [page, leaves, index] : all) {
    if (stop.stop_requested()) return;
    inspect_leaf(*leaves, index);
  }
  complete_ = true;
}

// What stops the thread stops the next read of that leaf too, and `finish`, which have someone to tell.
void Inspector::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { attempt([&] { inspect_all(stop); }); });
  pthread_setname_np(thread_.native_handle(), "gyre-inspect");
}

void Inspector::finish() {
  if (thread_.joinable()) thread_.join();
  if (!complete_) inspect_all({});
}

std::string Inspector::sortable(PageNumber page, std::string_view key, Order order) const {
  if (order == Order::bytes) return std::string(key);
  reader_.expect(key.size() == sizeof(uint64_t), page, "has a key that is no number");
  std::string bytes;
  append_big(bytes, load_native<uint64_t>(&key.front()));
  return bytes;
}

void Inspector::claim(PageNumber page, uint64_t owner) {
  reader_.expect(page < owners_.size(), page, "is beyond the end of the file");
  reader_.expect(page >= kFirstDataPage && page <= reader_.meta().last_page, page, "is not in use");
  uint64_t first = 0;
  reader_.expect(
      owners_[page].compare_exchange_strong(first, owner) || (first == owner && owner != kSoleOwner), page,
      "has two uses");
}

}  // namespace gyre::lmdb
