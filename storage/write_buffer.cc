#include "storage/write_buffer.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gyre {
namespace {

size_t cost(const Record& record) {
  constexpr size_t kAllocationAndEntryBytes = 48;
  return record.bytes().size() + kAllocationAndEntryBytes;
}

}  // namespace

const Record* WriteBuffer::find(std::string_view key) const {
  const Leaf* leaf = leaves_.find(leaf_at(key));
  if (leaf == nullptr) return nullptr;
  const Sought sought{token_at(key), key};
  for (const Entries* entries : {&leaf->fresh, &leaf->taken}) {
    if (const auto found = entries->find(sought); found != entries->end()) return &found->record;
  }
  return nullptr;
}

void WriteBuffer::put(Record record, LogPosition logged_at) {
  Leaf& leaf = leaves_[leaf_at(record.key())];
  if (leaf.fresh.empty()) {
    leaf.oldest = logged_at;
    oldest_of_leaves_.insert(logged_at);
  }
  bytes_ += cost(record);
  const auto [entry, added] = leaf.fresh.insert(Entry{token_at(record.key()), record});
  if (!added) {
    bytes_ -= cost(entry->record);
    entry->record = std::move(record);
  }
}

std::vector<RecordView> WriteBuffer::first_run(const KeyRange& range) const {
  const LeafId first = leaf_at(range.begin);
  const LeafId last = leaf_at(range.end);
  std::vector<RecordView> run;
  for (auto id = leaves_.ids().lower_bound(first); run.empty() && id != leaves_.ids().end() && *id <= last;
       ++id) {
    const auto within = [&](const Entries& entries) {
      std::vector<RecordView> views;
      auto entry =
          *id == first ? entries.lower_bound(Sought{token_at(range.begin), range.begin}) : entries.begin();
      for (; entry != entries.end() && entry->key() < range.end; ++entry)
        views.push_back(entry->record.view());
      return views;
    };
    const Leaf& leaf = *leaves_.find(*id);
    std::ranges::set_union(within(leaf.fresh), within(leaf.taken), std::back_inserter(run), {},
                           &RecordView::key, &RecordView::key);
  }
  return run;
}

WriteBuffer::Slice WriteBuffer::take_slice(size_t records, size_t bytes) {
  Slice slice;
  size_t slice_bytes = 0;
  auto id = leaves_.ids().lower_bound(sweep_);
  if (id == leaves_.ids().end()) id = leaves_.ids().begin();
  for (; id != leaves_.ids().end() && slice.records.size() < records && slice_bytes < bytes; ++id) {
    Leaf& leaf = leaves_[*id];
    leaf.taken.swap(leaf.fresh);
    oldest_of_leaves_.erase(oldest_of_leaves_.find(leaf.oldest));
    for (const Entry& entry : leaf.taken) {
      slice.records.push_back(entry.record);
      slice_bytes += cost(entry.record);
    }
    slice.leaves.push_back(*id);
    sweep_ = *id + 1;
  }
  return slice;
}

void WriteBuffer::release(const Slice& slice) {
  for (const LeafId id : slice.leaves) {
    Leaf& leaf = leaves_[id];
    for (const Entry& entry : leaf.taken) bytes_ -= cost(entry.record);
    leaf.taken.clear();
    if (leaf.fresh.empty()) leaves_.erase(id);
  }
}

std::optional<LogPosition> WriteBuffer::oldest() const {
  if (oldest_of_leaves_.empty()) return std::nullopt;
  return *oldest_of_leaves_.begin();
}

}  // namespace gyre
