// LMDB trusts its file: one changed byte can make it crash, hide a key, or write over a page in use. So it
// gets no page of an existing file before the inspector has found that page sound.
//
// The meta pages, the free list and the branches are few, and are inspected on opening. Leaves are inspected
// when a read first nears them, and meanwhile by a thread that goes through them all. A write could use any
// page that the free list names, so the first one waits for that thread. After it the inspector can go.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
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
  struct Leaf {
    PageNumber page;
    std::string from;  // The branches send it the keys from this up to the next leaf's.
  };
  enum class Order { bytes, numbers };
  struct Leaves {
    Order order;
    std::vector<Leaf> list;
    std::vector<std::atomic<bool>> sound;
  };
  using Visit = std::function<void(PageNumber leaf, const Node& node, std::string_view value)>;

  void inspect_catalogue();
  void inspect_free_list();
  Leaves inspect_branches(const TreeHeader& header, Order order);
  void descend(PageNumber page, unsigned depth, std::string from, Leaves& leaves);
  void visit_leaf(const Leaves& leaves, size_t index, size_t value_limit, const Visit& visit);
  void inspect_leaf(Leaves& leaves, size_t index);
  void inspect_all(const std::stop_token& stop);
  std::string sortable(PageNumber page, std::string_view key, Order order) const;
  void claim(PageNumber page, uint64_t owner);

  const PageReader reader_;
  // A page has one use. That exposes a changed page number, even if it leads to an older copy of the page.
  std::vector<std::atomic<uint64_t>> owners_;
  std::map<std::string, TreeHeader> catalogue_;
  std::map<Tree, Leaves> trees_;
  std::atomic<bool> complete_ = false;
  std::jthread thread_;
};

}  // namespace gyre::lmdb
