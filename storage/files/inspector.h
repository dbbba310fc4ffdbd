// LMDB trusts its file: one changed byte can make it crash, hide a key, or write over a page in use. So it
// gets no page of an existing file before the inspector has found that page sound.
//
// The meta pages, the free list and the branches are few, and are inspected on opening. Leaves are inspected
// when a read first nears them, and meanwhile by a thread that goes through them all. A write could use any
// page that the free list names, so the first one waits for that thread. After it the inspector can go.
// Until then it holds two bits for each page, and the keys of a bounded number of leaves.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "storage/files/database.h"
#include "storage/files/page_reader.h"

namespace gyre::lmdb {

// Every method may throw DamageError. Once started, one thread may finish it while another reads.
class Inspector {
 public:
  explicit Inspector(const Path& path);

  // Inspects the branches of a tree, which LMDB has opened as `tree`.
  void admit(const std::string& name, Tree tree);
  // Call it once all trees are admitted.
  void start();

  // Makes it safe to seek `key`, and to step once from there.
  void inspect_around(Tree tree, std::string_view key);
  // Makes it safe to write.
  void finish();

 private:
  enum class Order { bytes, numbers };
  // A page, and the keys that the branches above send to it. An empty bound is none.
  struct Reach {
    PageNumber page = 0;
    std::string_view from;
    std::string_view to;
  };
  struct KeptReach {
    PageNumber page = 0;
    std::string from;
    std::string to;
  };
  // Is given a page and its height, which is 1 for a leaf. Returns false to stop.
  using VisitPage = std::function<bool(const Reach& reach, unsigned height)>;
  using VisitNode = std::function<void(const Node& node, std::string_view value)>;
  using Runs = std::vector<std::pair<PageNumber, uint64_t>>;  // Of overflow pages: the first, and how many.

  static KeptReach keep(const Reach& reach);
  static Reach child_of(const Reach& branch, const std::vector<Node>& nodes, size_t index);

  void inspect_catalogue();
  void inspect_free_list();
  void inspect_branches(const TreeHeader& header, Order order);
  void inspect_whole(const TreeHeader& header, Order order,
                     const std::function<void(PageNumber leaf, const Node&, std::string_view value)>& visit);
  bool walk(const Reach& reach, unsigned height, Order order, const VisitPage& visit) const;
  void expect_ascending(const Reach& reach, std::span<const Node> nodes, Order order) const;
  Runs read_leaf(const Reach& leaf, Order order, size_t value_limit, const VisitNode& visit) const;
  void inspect_leaf(const Reach& leaf);
  KeptReach inspect_near(const Reach& reach, unsigned height, std::string_view key);
  void inspect_all(const std::stop_token& stop);
  void claim(PageNumber first, uint64_t pages = 1);

  const PageReader reader_;
  std::map<std::string, TreeHeader> catalogue_;
  std::map<Tree, TreeHeader> trees_;
  std::optional<std::pair<Tree, KeptReach>> last_read_;  // A scan asks about one leaf again and again.

  std::mutex mutex_;  // For these two, once it has started.
  // A page has one use. That exposes a changed page number, even if it leads to an older copy of the page.
  std::vector<bool> claimed_;
  std::vector<bool> sound_;

  std::atomic<bool> complete_ = false;
  std::jthread thread_;
};

}  // namespace gyre::lmdb
