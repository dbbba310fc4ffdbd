// The lists of a cluster state that grow with the cluster are written by how they differ from a base that the
// reader has: the runs of the base's items that are kept, and the items that are added. With an empty base,
// that is the whole list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "wire/coding.h"

namespace gyre::coding {

template <class T>
struct Difference {
  // Both lists are sorted by `key`.
  Difference(const std::vector<T>& base, const std::vector<T>& items, auto key) {
    uint32_t old = 0;
    for (const T& item : items) {
      while (old < base.size() && std::invoke(key, base[old]) < std::invoke(key, item)) ++old;
      if (old == base.size() || base[old] != item) {
        added.emplace_back(item);
      } else if (!kept.empty() && kept.back() == old) {
        kept.back() = ++old;
      } else {
        kept.insert(kept.end(), {old, old + 1});
        ++old;
      }
    }
  }

  std::vector<uint32_t> kept;  // Where each run begins and ends.
  std::vector<std::reference_wrapper<const T>> added;
};

// The list that a Difference stands for. It is sorted by `key`, and has no key twice.
template <class T>
std::vector<T> revised(const std::vector<T>& base, auto kept, const std::vector<T>& added, auto key) {
  require(kept.size() % 2 == 0 && strictly_rising(added, key));
  std::vector<T> items;
  items.reserve(base.size() + added.size());
  auto next = added.begin();
  for (unsigned run = 0; run < kept.size(); run += 2) {
    const uint32_t end = kept[run + 1];
    require((run == 0 || kept[run - 1] <= kept[run]) && kept[run] < end && end <= base.size());
    for (auto old = base.begin() + kept[run]; old != base.begin() + end;) {
      const auto stop = next == added.end() ? base.begin() + end
                                            : std::ranges::lower_bound(old, base.begin() + end,
                                                                       std::invoke(key, *next), {}, key);
      items.insert(items.end(), old, stop);
      old = stop;
      if (old == base.begin() + end) break;
      require(std::invoke(key, *next) != std::invoke(key, *old));
      items.push_back(*next++);
    }
  }
  items.insert(items.end(), next, added.end());
  return items;
}

void put(schema::Layout::Builder to, const Layout& layout, const Layout& base);
// It checks what it reads against the state's members and tables.
Layout take(schema::Layout::Reader from, const Layout& base, const ClusterState& state);

}  // namespace gyre::coding
