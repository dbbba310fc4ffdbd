#include "storage/write_buffer.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kLongestRun = 64;

std::optional<LeafId> nearest(const absl::btree_set<LeafId>& ids, LeafId from, Direction direction) {
  if (direction == Direction::forward) {
    const auto id = ids.lower_bound(from);
    return id == ids.end() ? std::nullopt : std::optional(*id);
  }
  const auto id = ids.upper_bound(from);
  return id == ids.begin() ? std::nullopt : std::optional(*std::prev(id));
}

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

void WriteBuffer::set_oldest(Leaf& leaf, std::optional<LogPosition> oldest) {
  if (leaf.oldest) oldest_of_leaves_.erase(oldest_of_leaves_.find(*leaf.oldest));
  if (oldest) oldest_of_leaves_.insert(*oldest);
  leaf.oldest = oldest;
}

WriteBuffer::Leaf& WriteBuffer::leaf_to_fill(const Record& record, LogPosition logged_at) {
  Leaf& leaf = leaves_[leaf_at(record.key())];
  if (!leaf.oldest) set_oldest(leaf, logged_at);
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

std::optional<LeafId> WriteBuffer::next_pile(LeafId from, Direction direction) const {
  return nearest(piled_, from, direction);
}

void WriteBuffer::file(Record record, LogPosition logged_at) {
  Leaf& leaf = leaf_to_fill(record, logged_at);
  const auto [entry, added] = leaf.fresh.insert(Entry{token_at(record.key()), record});
  if (!added) {
    bytes_ -= cost(entry->record);
    entry->record = std::move(record);
  }
}

// The position may lie in another leaf than the entries.
WriteBuffer::Entries::const_iterator WriteBuffer::lower_bound(const Entries& entries, LeafId id,
                                                              std::string_view position) {
  if (leaf_at(position) != id) return leaf_at(position) < id ? entries.begin() : entries.end();
  return entries.lower_bound(Sought{token_at(position), position});
}

std::vector<RecordView> WriteBuffer::first_run(const KeyRange& range, Direction direction) const {
  const bool forward = direction == Direction::forward;
  const LeafId first = leaf_at(range.begin);
  const LeafId last = leaf_at(range.end);
  const auto in_order = [&](std::string_view a, std::string_view b) { return forward ? a < b : b < a; };
  std::vector<RecordView> run;
  for (auto id = nearest(leaves_.ids(), leaf_at(near_end(range, direction)), direction);
       !range.empty() && run.empty() && id && *id >= first && *id <= last;
       id = *id == 0 && !forward ? std::nullopt
                                 : nearest(leaves_.ids(), forward ? *id + 1 : *id - 1, direction)) {
    const auto within = [&](const Entries& entries) {
      auto begin = lower_bound(entries, *id, range.begin);
      auto end = lower_bound(entries, *id, range.end);
      std::vector<RecordView> views;
      while (begin != end && views.size() < kLongestRun)
        views.push_back((forward ? begin++ : --end)->record.view());
      return views;
    };
    const Leaf& leaf = *leaves_.find(*id);
    std::ranges::set_union(within(leaf.fresh), within(leaf.taken), std::back_inserter(run), in_order,
                           &RecordView::key, &RecordView::key);
  }
  if (run.size() > kLongestRun) run.erase(run.begin() + kLongestRun, run.end());
  return run;
}

std::optional<LeafId> WriteBuffer::next_for(const Slice& slice) const {
  auto leaf = leaves_.ids().lower_bound(sweep_);
  if (leaf == leaves_.ids().end() && slice.leaves.empty()) leaf = leaves_.ids().begin();
  return leaf == leaves_.ids().end() ? std::nullopt : std::optional(*leaf);
}

std::string WriteBuffer::next_in(LeafId id) const {
  if (!sweep_key_.empty()) return sweep_key_;
  const Entries& fresh = leaves_.find(id)->fresh;
  return fresh.empty() ? leaf_start(id) : std::string(fresh.begin()->key());
}

void WriteBuffer::add_to(Slice& slice, const KeyRange& range, LogPosition now, size_t most) {
  const LeafId id = leaf_at(range.begin);
  Leaf& leaf = leaves_[id];
  if (slice.leaves.empty() || slice.leaves.back() != id) slice.leaves.push_back(id);
  const auto first = lower_bound(leaf.fresh, id, range.begin);
  const auto beyond = lower_bound(leaf.fresh, id, range.end);
  auto end = first;
  for (; end != beyond && slice.records.size() < most; ++end)
    slice.bytes += cost(slice.records.emplace_back(end->record));

  const bool has_more = end != leaf.fresh.cend();
  if (sweep_key_.empty()) {
    entered_at_ = now;
    if (has_more) last_on_entering_ = leaf.fresh.rbegin()->key();
  }
  sweep_key_ = has_more && end->key() <= last_on_entering_ ? end->key() : "";
  sweep_ = sweep_key_.empty() ? id + 1 : id;

  if (first == leaf.fresh.cbegin() && !has_more && leaf.taken.empty()) {
    leaf.taken.swap(leaf.fresh);
  } else {
    leaf.taken.insert(first, end);
    leaf.fresh.erase(first, end);
  }
  if (sweep_key_.empty()) set_oldest(leaf, leaf.fresh.empty() ? std::nullopt : std::optional(entered_at_));
}

bool WriteBuffer::has_untaken(LeafId id) const {
  const Leaf* leaf = leaves_.find(id);
  return leaf != nullptr && leaf->oldest;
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
