// Records by their keys, in a hash table that can be asked ahead: a batch of lookups first has its slots
// fetched, then its records, and only then compares keys. A slot holds the whole hash, so that nothing else
// ever touches a record.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "storage/record.h"

namespace gyre {

class RecordTable {
 public:
  struct Key {
    // The hash differs from one process to the next, so that no choice of keys makes the table slow.
    explicit Key(std::string_view of);

    std::string_view bytes;
    size_t hash;
  };

  RecordTable() { resize(kLeastSlots); }

  // The result lasts until the next change.
  const Record* find(const Key& key) const;
  void prefetch(std::span<const Key> keys) const;

  // In place of any with that key, which is the record's own.
  void put(const Key& key, Record record);
  // Only if it is this very copy.
  void erase(const Key& key, const Record& record);

 private:
  static constexpr size_t kLeastSlots = 64;

  struct Slot {
    size_t hash = 0;
    Record record;
  };

  size_t wrapped(size_t place) const { return place & (slots_.size() - 1); }
  // The first place from the hash's own on that is empty, or has that hash and passes the test.
  size_t search(size_t hash, const auto& is_sought) const;
  size_t place_of(const Key& key) const;
  void resize(size_t slots);

  std::vector<Slot> slots_;
  size_t records_ = 0;
};

// Visits a few records at a time, with their keys: as many as the processor can keep once it has fetched what
// they lead to.
inline void in_batches(std::span<const Record> records, const auto& visit) {
  constexpr size_t kAtOnce = 64;
  absl::InlinedVector<RecordTable::Key, kAtOnce> keys;
  for (; !records.empty(); records = records.subspan(keys.size())) {
    const std::span<const Record> some = records.first(std::min(records.size(), kAtOnce));
    for (const Record& record : some) record.prefetch_head();
    keys.erase(keys.begin(), keys.end());
    for (const Record& record : some) keys.emplace_back(record.key());
    visit(some, keys);
  }
}

}  // namespace gyre
