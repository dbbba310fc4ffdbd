#include "storage/stored_summaries.h"

#include <algorithm>

#include "base/bytes.h"

namespace gyre {
namespace {

constexpr Token kSummaries = 1;  // In the local table.

std::string summary_key(std::string_view begin) {
  std::string key = position(TableId::local, kSummaries);
  append_big(key, uint16_t{0});
  return key.append(begin);
}

}  // namespace

StoredSummaries::StoredSummaries(Disk& disk, Summaries& summaries) : disk_(disk), summaries_(summaries) {
  const auto load = [&](RecordView stored) {
    const std::string_view value = verified(stored).value();
    const auto field = [&](size_t index) { return load_big<uint64_t>(&value.at(index * sizeof(uint64_t))); };
    const std::string_view begin = sort_part(stored.key());
    const Summary summary{{field(0), field(1), field(2), field(3)}, wall_time_of(field(4))};
    summaries_.restore(begin, summary);
    checkpointed_.emplace_hint(checkpointed_.end(), begin, field(5));
    if (summary.digest.entries == 0) emptied_.emplace(field(5), leaf_at(begin));
    highest_ = std::max(highest_, stored.stamp());
    return true;
  };
  disk.scan(starting_with(summary_key({})), load, Direction::forward);
}

LogPosition StoredSummaries::checkpointed(std::string_view key) const {
  const auto stored = stretch_at(checkpointed_, key);
  return stored != checkpointed_.end() ? stored->second : 0;
}

// Where an end of the piece lies within a stored one, what is left of that becomes a piece of its own.
uint64_t StoredSummaries::put(const Piece& piece, LogPosition now, const Stamp& highest) {
  highest_ = highest;
  const auto& [begin, end] = piece.range;
  const auto stored_around = [&](std::string_view position) {
    const auto stored = stretch_at(checkpointed_, position);
    return stored != checkpointed_.end() ? KeyRange{stored->first, end_of_stretch(checkpointed_, stored)}
                                         : leaf_range(leaf_at(position));
  };
  const KeyRange leaf = leaf_range(leaf_at(begin));
  uint64_t read = 0;
  if (begin != leaf.begin && !checkpointed_.contains(begin))
    read += restate({stored_around(begin).begin, begin});
  if (end != leaf.end && !checkpointed_.contains(end)) read += restate({end, stored_around(end).end});
  erase(checkpointed_.upper_bound(begin), checkpointed_.lower_bound(end));
  write(begin, piece.summary, now);
  return read;
}

// The range lies within one stored piece, and this checkpoint has taken none of it so far.
uint64_t StoredSummaries::restate(const KeyRange& range) {
  Summary summary;
  const auto add = [&](RecordView record) {
    summary.add(verified(record));
    return true;
  };
  disk_.scan(range, add, Direction::forward);
  write(range.begin, summary, checkpointed(range.begin));
  return summary.digest.bytes;
}

void StoredSummaries::write(std::string_view begin, const Summary& summary, LogPosition checkpointed) {
  const auto& [hash, entries, values, bytes] = summary.digest;
  std::string value;
  for (const uint64_t field : {hash, entries, values, bytes, micros_of(summary.first_expiry), checkpointed})
    append_big(value, field);
  changes_.insert_or_assign(changes_.end(), std::string(begin),
                            Record(summary_key(begin), RecordKind::value, highest_, value));
  checkpointed_[std::string(begin)] = checkpointed;
  if (entries == 0) emptied_.emplace(checkpointed, leaf_at(begin));
}

void StoredSummaries::erase(Map::iterator first, Map::iterator end) {
  for (auto stored = first; stored != end; ++stored)
    changes_[stored->first] = Record(summary_key(stored->first), RecordKind::dropped, {});
  checkpointed_.erase(first, end);
}

void StoredSummaries::forget_emptied(LogPosition needed_from,
                                     const std::function<bool(LeafId)>& has_changes) {
  for (; !emptied_.empty() && emptied_.begin()->first <= needed_from; emptied_.erase(emptied_.begin())) {
    const LeafId leaf = emptied_.begin()->second;
    const KeyRange range = leaf_range(leaf);
    if (has_changes(leaf) || summaries_.first(range, [](auto&&...) { return true; })) continue;
    const auto first = checkpointed_.lower_bound(range.begin);
    const auto end = checkpointed_.lower_bound(range.end);
    if (std::any_of(first, end, [&](const auto& stored) { return stored.second > needed_from; })) continue;
    erase(first, end);
    summaries_.forget(leaf);
  }
}

std::vector<Record> StoredSummaries::take_records() {
  std::vector<Record> records;
  records.reserve(changes_.size());
  for (auto& [begin, record] : std::exchange(changes_, {})) records.push_back(std::move(record));
  return records;
}

}  // namespace gyre
