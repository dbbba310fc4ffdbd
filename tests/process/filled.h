#pragma once

#include <algorithm>

#include "tests/process/harness.h"
#include "tests/process/redis.h"

namespace gyre::test {

// A cluster in which every key has its three copies.
struct Filled : Cluster {
  static constexpr size_t kKeys = 500;

  explicit Filled(size_t count, const Words& flags = {"--evict-after", "1h"}) : Cluster(count, flags) {
    store_all((*this)[0], keys);
    settle_with(3 * kKeys);
  }

  void check_whole() {
    settle_with(std::min<size_t>(3, running().size()) * keys.size());
    for (const Peer* peer : running()) check_all(*peer, keys);
  }

  Words keys = numbered_keys(kKeys);
};

}  // namespace gyre::test
