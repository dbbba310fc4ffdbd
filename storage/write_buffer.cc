#include "storage/write_buffer.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace gyre {
namespace {

size_t cost(const Record& record) {
  constexpr size_t kAllocationAndEntryBytes = 48;
  return record.bytes().size() + kAllocationAndEntryBytes;
}

}  // namespace

const WriteBuffer::Entry* WriteBuffer::Leaf::find_piled(const Sought& sought) const {
  for (const Entry& entry : pile | std::views::reverse) {
    if (entry.token == sought.token && entry.key() == sought.key()) return &entry;
  }
  return nullptr;
}

bool WriteBuffer::piles(std::string_view key) const {
  const Leaf* leaf = leaves_.find(leaf_at(key));
  return leaf != nullptr && leaf->find_piled({token_at(key), key}) != nullptr;
}

const Record* WriteBuffer::find(std::string_view key) const {
  const Leaf* leaf = leaves_.find(leaf_at(key));
  if (leaf == nullptr) return nullptr;
  const Sought sought{token_at(key), key};
  if (const Entry* piled = leaf->find_piled(sought)) return &piled->record;
  for (const Entries* entries : {&leaf->fresh, &leaf->taken}) {
    if (const auto found = entries->find(sought); found != entries->end()) return &found->record;
  }
  return nullptr;
}

WriteBuffer::Leaf& WriteBuffer::leaf_to_fill(const Record& record, LogPosition logged_at) {
  Leaf& leaf = leaves_[leaf_at(record.key())];
  if (!leaf.oldest) {
    leaf.oldest = logged_at;
    oldest_of_leaves_.insert(logged_at);
  }
  bytes_ += cost(record);
  return leaf;
}

void WriteBuffer::prefetch(std::string_view key) const {
  if (const Leaf* leaf = leaves_.find(leaf_at(key)))
    __builtin_prefetch(leaf->pile.data() + leaf->pile.size());
}

size_t WriteBuffer::pile(Record record, LogPosition logged_at) {
  std::vector<Entry>& pile = leaf_to_fill(record, logged_at).pile;
  if (pile.empty()) {
    piled_.insert(leaf_at(record.key()));
    pile.reserve(8);
  }
  const Token token = token_at(record.key());
  pile.push_back({token, std::move(record)});
  return pile.size();
}

std::vector<Record> WriteBuffer::take_pile(LeafId leaf) {
  if (piled_.erase(leaf) == 0) return {};
  const std::vector<Entry> pile = std::exchange(leaves_[leaf].pile, {});
  for (const Entry& entry : pile) entry.record.prefetch();
  std::vector<Record> records;
  records.reserve(pile.size());
  for (const Entry& entry : pile) bytes_ -= cost(records.emplace_back(std::move(entry.record)));
  return records;
}

std::optional<LeafId> WriteBuffer::next_pile(LeafId from) const {
  const auto leaf = piled_.lower_bound(from);
  return leaf == piled_.end() ? std::nullopt : std::optional(*leaf);
}

void WriteBuffer::file(Record record, LogPosition logged_at) {
  Leaf& leaf = leaf_to_fill(record, logged_at);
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

std::optional<LeafId> WriteBuffer::next_for(const Slice& slice) const {
  auto leaf = leaves_.ids().lower_bound(sweep_);
  if (leaf == leaves_.ids().end() && slice.leaves.empty()) leaf = leaves_.ids().begin();
  return leaf == leaves_.ids().end() ? std::nullopt : std::optional(*leaf);
}

void WriteBuffer::add_to(Slice& slice, LeafId id) {
  Leaf& leaf = leaves_[id];
  leaf.taken.swap(leaf.fresh);
  oldest_of_leaves_.erase(oldest_of_leaves_.find(*std::exchange(leaf.oldest, std::nullopt)));
  for (const Entry& entry : leaf.taken) slice.bytes += cost(slice.records.emplace_back(entry.record));
  slice.leaves.push_back(id);
  sweep_ = id + 1;
}

void WriteBuffer::release(const Slice& slice) {
  bytes_ -= slice.bytes;
  for (const LeafId id : slice.leaves) {
    Leaf& leaf = leaves_[id];
    leaf.taken.clear();
    if (!leaf.oldest) leaves_.erase(id);
  }
}

std::optional<LogPosition> WriteBuffer::oldest() const {
  if (oldest_of_leaves_.empty()) return std::nullopt;
  return *oldest_of_leaves_.begin();
}

}  // namespace gyre
