#include "storage/record_table.h"

#include <utility>

#include <absl/hash/hash.h>

namespace gyre {

RecordTable::Key::Key(std::string_view of) : bytes(of), hash(absl::Hash<std::string_view>()(of)) {}

size_t RecordTable::search(size_t hash, const auto& is_sought) const {
  size_t place = wrapped(hash);
  while (slots_[place].record && (slots_[place].hash != hash || !is_sought(slots_[place].record)))
    place = wrapped(place + 1);
  return place;
}

size_t RecordTable::place_of(const Key& key) const {
  return search(key.hash, [&](const Record& record) { return record.key() == key.bytes; });
}

const Record* RecordTable::find(const Key& key) const {
  const Record& found = slots_[place_of(key)].record;
  return found ? &found : nullptr;
}

void RecordTable::prefetch(std::span<const Key> keys) const {
  for (const Key& key : keys) fetch_ahead(&slots_[wrapped(key.hash)], 3 * sizeof(Slot));
  for (const Key& key : keys) {
    if (const Record& likely = slots_[search(key.hash, [](const Record&) { return true; })].record)
      likely.prefetch();
  }
}

void RecordTable::put(const Key& key, Record record) {
  Slot& slot = slots_[place_of(key)];
  records_ += slot.record ? 0 : 1;
  slot = {key.hash, std::move(record)};
  if (records_ > slots_.size() / 4 * 3) resize(2 * slots_.size());
}

// Later slots move up into the gap, so that no search has to pass over the remains of one.
void RecordTable::erase(const Key& key, const Record& record) {
  size_t gap = search(key.hash, [&](const Record& held) { return held.is_copy_of(record); });
  if (!slots_[gap].record) return;
  slots_[gap] = {};
  for (size_t next = wrapped(gap + 1); slots_[next].record; next = wrapped(next + 1)) {
    if (wrapped(next - slots_[next].hash) >= wrapped(next - gap))
      slots_[std::exchange(gap, next)] = std::move(slots_[next]);
  }
  if (--records_ < slots_.size() / 8 && slots_.size() > kLeastSlots) resize(slots_.size() / 2);
}

void RecordTable::resize(size_t slots) {
  for (Slot& slot : std::exchange(slots_, std::vector<Slot>(slots))) {
    if (slot.record) slots_[search(slot.hash, [](const Record&) { return false; })] = std::move(slot);
  }
}

}  // namespace gyre
