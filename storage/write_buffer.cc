#include "storage/write_buffer.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kLongestRun = 64;
constexpr size_t kLookAhead = 16;
constexpr size_t kUsualPile = 32;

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

const Record* WriteBuffer::Leaf::find(const Sought& sought) const {
  for (const Entries* entries : {&fresh, &taken}) {
    if (const auto found = entries->find(sought); found != entries->end()) return &found->record;
  }
  return nullptr;
}

bool WriteBuffer::piles(const RecordTable::Key& key) const {
  const Record* newest = newest_.find(key);
  if (newest == nullptr) return false;
  const Leaf* leaf = leaves_.find(leaf_at(key.bytes));
  const Record* filed = leaf != nullptr ? leaf->find({token_at(key.bytes), key.bytes}) : nullptr;
  return filed == nullptr || !filed->is_copy_of(*newest);
}

void WriteBuffer::set_oldest(Leaf& leaf, std::optional<LogPosition> oldest) {
  if (leaf.oldest) oldest_of_each_.erase(oldest_of_each_.find(*leaf.oldest));
  if (oldest) oldest_of_each_.insert(*oldest);
  leaf.oldest = oldest;
}

WriteBuffer::Leaf& WriteBuffer::leaf_to_fill(LeafId id, LogPosition logged_at) {
  Leaf& leaf = leaves_[id];
  if (!leaf.oldest || logged_at < *leaf.oldest) set_oldest(leaf, logged_at);
  return leaf;
}

void WriteBuffer::prefetch_pile(std::string_view key) const {
  if (const Pile* pile = piles_.find(pile_of(leaf_at(key))))
    fetch_ahead(pile->entries.data() + pile->entries.size());
}

size_t WriteBuffer::pile(const RecordTable::Key& key, Record record, LogPosition logged_at) {
  auto& [oldest, entries] = piles_[pile_of(leaf_at(key.bytes))];
  if (entries.empty()) {
    oldest_of_each_.insert(oldest = logged_at);
    entries.reserve(kUsualPile);
  }
  ++piled_;
  bytes_ += cost(record);
  newest_.put(key, record);
  entries.push_back({token_at(key.bytes), std::move(record)});
  return entries.size();
}

Record WriteBuffer::insert(Leaf& leaf, const Entry& entry) {
  const auto [held, added] = leaf.fresh.insert(entry);
  if (added) return {};
  bytes_ -= cost(held->record);
  return std::exchange(held->record, entry.record);
}

std::vector<WriteBuffer::Filed> WriteBuffer::file_pile(LeafId id) {
  if (piles_.find(pile_of(id)) == nullptr) return {};
  auto [oldest, entries] = std::move(piles_[pile_of(id)]);
  piles_.erase(pile_of(id));
  piled_ -= entries.size();
  oldest_of_each_.erase(oldest_of_each_.find(oldest));
  std::ranges::stable_sort(entries, {}, &Entry::token);

  std::vector<Filed> filed;
  filed.reserve(entries.size());
  for (Entry& entry : entries) {
    if (filed.size() + kLookAhead < entries.size()) (&entry)[kLookAhead].record.prefetch_head();
    Leaf& leaf = leaf_to_fill(leaf_of(table_of(id), entry.token), oldest);
    Record before = insert(leaf, entry);
    if (const auto taken = before ? leaf.taken.end() : leaf.taken.find(entry); taken != leaf.taken.end())
      before = taken->record;
    filed.push_back({std::move(entry.record), std::move(before)});
  }
  return filed;
}

std::optional<LeafId> WriteBuffer::next_pile(LeafId from, Direction direction) const {
  const std::optional<LeafId> first = nearest(piles_.ids(), pile_of(from), direction);
  return first ? std::optional(std::clamp(from, *first, *first + kLeavesInPile - 1)) : std::nullopt;
}

void WriteBuffer::file(Record record, LogPosition logged_at) {
  const RecordTable::Key key(record.key());
  bytes_ += cost(record);
  insert(leaf_to_fill(leaf_at(key.bytes), logged_at), {token_at(key.bytes), record});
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
  const auto first_from = [this](LeafId from) {
    const std::optional<LeafId> filed = nearest(leaves_.ids(), from, Direction::forward);
    const std::optional<LeafId> piled = next_pile(from);
    return filed && piled ? std::min(filed, piled) : std::max(filed, piled);
  };
  const std::optional<LeafId> leaf = first_from(sweep_);
  return leaf || !slice.leaves.empty() ? leaf : first_from(0);
}

std::string WriteBuffer::next_in(LeafId id) const {
  if (!sweep_key_.empty()) return sweep_key_;
  const Entries& fresh = leaves_.find(id)->fresh;
  return fresh.empty() ? leaf_start(id) : std::string(fresh.begin()->key());
}

size_t WriteBuffer::add_to(Slice& slice, const KeyRange& range, LogPosition now, size_t most) {
  const LeafId id = leaf_at(range.begin);
  Leaf& leaf = leaves_[id];
  if (slice.leaves.empty() || slice.leaves.back() != id) slice.leaves.push_back(id);
  const auto first = lower_bound(leaf.fresh, id, range.begin);
  const auto beyond = lower_bound(leaf.fresh, id, range.end);
  auto end = first;
  size_t taken = 0;
  for (; end != beyond && taken < most; ++end, ++taken) end->record.prefetch_head();
  for (auto entry = first; entry != end; ++entry)
    slice.bytes += cost(slice.records.emplace_back(entry->record));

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
  return taken;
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
  if (oldest_of_each_.empty()) return std::nullopt;
  return *oldest_of_each_.begin();
}

}  // namespace gyre
