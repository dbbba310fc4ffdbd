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

// The allocator rounds up, by an eighth on average.
size_t cost(const Record& record) {
  constexpr size_t kEntryAndSlotBytes = 56;
  return record.bytes().size() * 9 / 8 + kEntryAndSlotBytes;
}

}  // namespace

bool WriteBuffer::piles(std::string_view key) const {
  const Leaf* leaf = leaves_.find(leaf_at(key));
  const auto has_key = [&, token = token_at(key)](const Entry& entry) {
    return entry.token == token && entry.key() == key;
  };
  return leaf != nullptr && std::ranges::any_of(leaf->pile, has_key);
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

void WriteBuffer::prefetch(std::span<const RecordTable::Key> keys) const {
  for (const RecordTable::Key& key : keys) {
    if (const Leaf* leaf = leaves_.find(leaf_at(key.bytes)))
      fetch_ahead(leaf->pile.data() + leaf->pile.size());
  }
  newest_.prefetch(keys);
}

size_t WriteBuffer::pile(const RecordTable::Key& key, Record record, LogPosition logged_at) {
  std::vector<Entry>& pile = leaf_to_fill(record, logged_at).pile;
  if (pile.empty()) {
    piled_.insert(leaf_at(key.bytes));
    pile.reserve(8);
  }
  newest_.put(key, record);
  pile.push_back({token_at(key.bytes), std::move(record)});
  return pile.size();
}

Record WriteBuffer::insert(Leaf& leaf, const Entry& entry) {
  const auto [held, added] = leaf.fresh.insert(entry);
  if (added) return {};
  bytes_ -= cost(held->record);
  return std::exchange(held->record, entry.record);
}

std::vector<WriteBuffer::Filed> WriteBuffer::file_pile(LeafId id) {
  if (piled_.erase(id) == 0) return {};
  Leaf& leaf = leaves_[id];
  std::vector<Entry> pile = std::exchange(leaf.pile, {});
  for (const Entry& entry : pile) entry.record.prefetch();
  std::vector<Filed> filed;
  filed.reserve(pile.size());
  for (Entry& entry : pile) {
    Record before = insert(leaf, entry);
    if (const auto taken = before ? leaf.taken.end() : leaf.taken.find(entry); taken != leaf.taken.end())
      before = taken->record;
    filed.push_back({std::move(entry.record), std::move(before)});
  }
  return filed;
}

std::optional<LeafId> WriteBuffer::next_pile(LeafId from, Direction direction) const {
  return nearest(piled_, from, direction);
}

void WriteBuffer::file(Record record, LogPosition logged_at) {
  const RecordTable::Key key(record.key());
  insert(leaf_to_fill(record, logged_at), {token_at(key.bytes), record});
  newest_.put(key, std::move(record));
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
  in_batches(slice.records, [this](std::span<const Record> records, std::span<const RecordTable::Key> keys) {
    newest_.prefetch(keys);
    for (size_t i = 0; i < keys.size(); ++i) newest_.erase(keys[i], records[i]);
  });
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
