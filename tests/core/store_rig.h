#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include "base/random.h"
#include "storage/store.h"
#include "tests/sim/memory_disk.h"

namespace gyre::stores {

// A store whose disk completes work only when it is told to.
struct Rig {
  explicit Rig(StoreLimits limits = {.buffer_bytes = 8 * kKiB,
                                     .log_bytes = 4 * kKiB,
                                     .slice_records = 8,
                                     .piece_bytes = 200})
      : limits(limits) {
    open();
  }

  void open() {
    due.clear();
    disk = std::make_unique<sim::MemoryDisk>(
        platter, [this](std::function<void()> done) { due.push_back(std::move(done)); });
    store = std::make_unique<Store>(*disk, limits);
  }

  void complete_one() {
    store->flush();
    if (due.empty()) return;
    std::swap(random.pick(due), due.back());
    const std::function<void()> done = std::move(due.back());
    due.pop_back();
    done();
  }

  void sync() {
    while (store->synced() < store->written()) complete_one();
  }

  void drain() {
    store->tick(Instant(3h));
    store->tick(Instant(4h));
    for (store->flush(); !due.empty(); store->flush()) complete_one();
  }

  StoreLimits limits;
  Random random{1};
  sim::Platter platter;
  std::vector<std::function<void()>> due;
  std::unique_ptr<sim::MemoryDisk> disk;
  std::unique_ptr<Store> store;
};

inline Record value(std::string_view key, uint64_t time, std::string_view text = "v") {
  return {stored_key(TableId::standard, key), RecordKind::value, Stamp{1, time}, text};
}

inline constexpr auto kOrdered = TableId{static_cast<uint32_t>(TableId::ordered) + 2};

inline Record user(uint64_t number, uint64_t time, const Lifetime& lifetime = {}) {
  return {
      stored_key(kOrdered, fmt::format("user:{:06}", number)), RecordKind::value, {1, time}, "v", lifetime};
}

}  // namespace gyre::stores
