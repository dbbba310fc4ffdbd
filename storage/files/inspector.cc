#include "storage/files/inspector.h"

#include <algorithm>
#include <limits>
#include <set>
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

constexpr size_t kBytesSortedAtOnce = 4 * kMiB;  // Of the bounds of leaves.

bool is_sealed(const Node& node, std::string_view stored) {
  return stored.size() >= kSealBytes &&
         load_big<uint32_t>(&stored.front()) ==
             seal_of(node.key, stored.substr(kSealBytes), node.value_bytes - kSealBytes);
}

}  // namespace

Inspector::Inspector(const Path& path)
    : reader_(path), claimed_(reader_.pages_in_file()), sound_(reader_.pages_in_file()) {
  inspect_catalogue();
  inspect_free_list();
}

Inspector::KeptReach Inspector::keep(const Reach& reach) {
  return {reach.page, std::string(reach.from), std::string(reach.to)};
}

// LMDB ignores the first key of a branch.
Inspector::Reach Inspector::child_of(const Reach& branch, const std::vector<Node>& nodes, size_t index) {
  return {*nodes[index].page, index == 0 ? branch.from : nodes[index].key,
          index + 1 == nodes.size() ? branch.to : nodes[index + 1].key};
}

void Inspector::inspect_catalogue() {
  inspect_whole(
      reader_.meta().catalogue, Order::bytes, [&](PageNumber leaf, const Node& node, std::string_view value) {
        reader_.expect(node.names_tree && value.size() == sizeof(TreeHeader), leaf, "names no tree");
        catalogue_.emplace(node.key, load_native<TreeHeader>(value.data()));
      });
}

// It maps a transaction to the pages that it freed: their count, and then their numbers from the highest
// down.
void Inspector::inspect_free_list() {
  const Meta& meta = reader_.meta();
  std::set<PageNumber> unwritten;
  uint64_t free_pages = 0;
  inspect_whole(
      meta.free_list, Order::numbers, [&](PageNumber leaf, const Node& node, std::string_view value) {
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
          if (page < claimed_.size()) {
            claim(page);
          } else {
            expect(unwritten.insert(page).second);
          }
        }
      });
  reader_.expect(meta.last_page < claimed_.size() + free_pages, meta.last_page,
                 "is beyond the end of the file");
}

void Inspector::admit(const std::string& name, Tree tree) {
  const TreeHeader& header = catalogue_.at(name);
  inspect_branches(header, Order::bytes);
  trees_.emplace(tree, header);
}

void Inspector::inspect_branches(const TreeHeader& header, Order order) {
  const bool flags_fit =
      order == Order::numbers ? (header.flags & kTreeFlags) == kIntegerKeys : header.flags == 0;
  reader_.expect(flags_fit && header.depth < kMaxDepth && (header.depth == 0) == (header.root == kNoPage),
                 header.root, "is the root of a tree with a bad header");
  walk({header.root}, header.depth, order, [&](const Reach& reach, unsigned) {
    claim(reach.page);
    return true;
  });
}

void Inspector::inspect_whole(const TreeHeader& header, Order order,
                              const std::function<void(PageNumber, const Node&, std::string_view)>& visit) {
  inspect_branches(header, order);
  walk({header.root}, header.depth, order, [&](const Reach& reach, unsigned height) {
    if (height > 1) return true;
    for (const auto& [first, pages] :
         read_leaf(reach, order, kWholeValue, std::bind_front(visit, reach.page)))
      claim(first, pages);
    return true;
  });
}

// Visits a branch before it reads it, and reads no leaf.
bool Inspector::walk(const Reach& reach, unsigned height, Order order, const VisitPage& visit) const {
  if (height == 0) return true;
  if (!visit(reach, height)) return false;
  if (height == 1) return true;
  std::string buffer;
  const std::vector<Node> nodes = reader_.nodes(reach.page, Kind::branch, buffer);
  reader_.expect(nodes.size() == 1 || nodes[1].key != reach.from, reach.page, "has a key out of order");
  expect_ascending(reach, std::span(nodes).subspan(1), order);
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (!walk(child_of(reach, nodes, index), height - 1, order, visit)) return false;
  }
  return true;
}

void Inspector::expect_ascending(const Reach& reach, std::span<const Node> nodes, Order order) const {
  if (nodes.empty()) return;
  const auto is_key = [&](const Node& node) {
    return order == Order::bytes ? !node.key.empty() : node.key.size() == sizeof(uint64_t);
  };
  reader_.expect(std::ranges::all_of(nodes, is_key), reach.page, "has a key of a bad size");
  const auto less = [&](std::string_view a, std::string_view b) {
    return order == Order::bytes ? a < b
                                 : load_native<uint64_t>(&a.front()) < load_native<uint64_t>(&b.front());
  };
  reader_.expect((reach.from.empty() || !less(nodes.front().key, reach.from)) &&
                     std::ranges::adjacent_find(nodes, std::not_fn(less), &Node::key) == nodes.end() &&
                     (reach.to.empty() || less(nodes.back().key, reach.to)),
                 reach.page, "has a key out of order");
}

Inspector::Runs Inspector::read_leaf(const Reach& leaf, Order order, size_t value_limit,
                                     const VisitNode& visit) const {
  std::string buffer;
  const std::vector<Node> nodes = reader_.nodes(leaf.page, Kind::leaf, buffer);
  expect_ascending(leaf, nodes, order);
  Runs runs;
  std::string overflow;
  for (const Node& node : nodes) {
    if (node.page) runs.emplace_back(*node.page, reader_.read_overflow(node, value_limit, overflow));
    visit(node, node.page ? overflow : node.value);
  }
  return runs;
}

// Two threads may read one leaf at once, and only the first to finish claims its overflow pages.
void Inspector::inspect_leaf(const Reach& leaf) {
  if (const std::scoped_lock lock(mutex_); sound_[leaf.page]) return;
  const Runs runs = read_leaf(leaf, Order::bytes, kSealBytes + kSealedValueBytes,
                              [&](const Node& node, std::string_view value) {
                                reader_.expect(!node.names_tree && is_sealed(node, value), leaf.page,
                                               "has an entry whose checksum does not match");
                              });
  const std::scoped_lock lock(mutex_);
  if (sound_[leaf.page]) return;
  for (const auto& [first, pages] : runs) claim(first, pages);
  sound_[leaf.page] = true;
}

void Inspector::inspect_around(Tree tree, std::string_view key) {
  if (complete_) return;
  if (last_read_) {
    const auto& [its_tree, leaf] = *last_read_;
    if (its_tree == tree && leaf.from <= key && (leaf.to.empty() || key < leaf.to)) return;
  }
  const TreeHeader& header = trees_.at(tree);
  if (header.depth > 0) last_read_.emplace(tree, inspect_near({header.root}, header.depth, key));
}

// Inspects the leaf that is nearest to the key, which it returns, and those beside it. A damaged branch may
// send a key to the leaf beside its own, and only that one then shows the damage.
Inspector::KeptReach Inspector::inspect_near(const Reach& reach, unsigned height, std::string_view key) {
  if (height == 1) {
    inspect_leaf(reach);
    return keep(reach);
  }
  std::string buffer;
  const std::vector<Node> nodes = reader_.nodes(reach.page, Kind::branch, buffer);
  const auto descend = [&](size_t index) {
    return inspect_near(child_of(reach, nodes, index), height - 1, key);
  };
  const size_t next =
      std::ranges::upper_bound(nodes.begin() + 1, nodes.end(), key, {}, &Node::key) - nodes.begin();
  KeptReach leaf = descend(next - 1);
  if (next > 1 && leaf.from == nodes[next - 1].key) descend(next - 2);
  if (next < nodes.size() && leaf.to == nodes[next].key) descend(next);
  return leaf;
}

// Many at a time, in the order of the file, which a disk reads fastest.
void Inspector::inspect_all(const std::stop_token& stop) {
  std::vector<KeptReach> due;
  size_t due_bytes = 0;
  const auto inspect_due = [&] {
    std::ranges::sort(due, {}, &KeptReach::page);
    for (const KeptReach& leaf : due) {
      if (stop.stop_requested()) return false;
      inspect_leaf({leaf.page, leaf.from, leaf.to});
    }
    due.clear();
    due_bytes = 0;
    return true;
  };
  const auto list = [&](const Reach& reach, unsigned height) {
    if (height > 1) return true;
    due.push_back(keep(reach));
    due_bytes += sizeof(KeptReach) + reach.from.size() + reach.to.size();
    return due_bytes < kBytesSortedAtOnce || inspect_due();
  };
  for (const auto& [tree, header] : trees_) {
    if (!walk({header.root}, header.depth, Order::bytes, list)) return;
  }
  complete_ = inspect_due();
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

void Inspector::claim(PageNumber first, uint64_t pages) {
  for (uint64_t done = 0; done < pages; ++done) {
    const PageNumber page = first + done;
    reader_.expect(page < claimed_.size(), page, "is beyond the end of the file");
    reader_.expect(page >= kFirstDataPage && page <= reader_.meta().last_page, page, "is not in use");
    reader_.expect(!claimed_[page], page, "has two uses");
    claimed_[page] = true;
  }
}

}  // namespace gyre::lmdb
