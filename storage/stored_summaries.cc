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

uint64_t summary_field(RecordView stored, size_t index) {
  return load_big<uint64_t>(&stored.value().at(index * sizeof(uint64_t)));
}

Summary summary_in(RecordView stored) {
  const auto field = [&](size_t index) { return summary_field(stored, index); };
  return {{field(0), field(1), field(2), field(3)}, wall_time_of(field(4))};
}

}  // namespace

StoredSummaries::StoredSummaries(Disk& disk, Summaries& summaries) : disk_(disk), summaries_(summaries) {
  const auto load = [&](RecordView stored) {
    const Summary summary = summary_in(verified(stored));
    const LogPosition checkpointed = summary_field(stored, 5);
    const std::string_view begin = sort_part(stored.key());
    summaries_.restore(begin, summary);
    checkpointed_.emplace_hint(checkpointed_.end(), begin, checkpointed);
    if (summary.digest.entries == 0) emptied_.emplace(checkpointed, leaf_at(begin));
    ceiling_.raise(begin, stored.stamp());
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
  const KeyRange leaf = leaf_range(leaf_at(begin));
  uint64_t read = 0;
  if (begin != leaf.begin) read += cut_at(begin);
  if (end != leaf.end) read += cut_at(end);
  erase(checkpointed_.upper_bound(begin), checkpointed_.lower_bound(end));
  write(begin, piece.summary, now);
  return read;
}

// This checkpoint has taken none of the stored piece so far. Its parts' summaries come from the map, so they
// must add up to its own, or they would hide a record that the map has lost.
uint64_t StoredSummaries::cut_at(std::string_view border) {
  if (checkpointed_.contains(border)) return 0;
  const auto stored = stretch_at(checkpointed_, border);
  const KeyRange whole = stored != checkpointed_.end()
                             ? KeyRange{stored->first, end_of_stretch(checkpointed_, stored)}
                             : leaf_range(leaf_at(border));
  Summary front;
  Summary back;
  const auto add = [&](RecordView record) {
    (record.key() < border ? front : back).add(verified(record));
    return true;
  };
  disk_.scan(whole, add, Direction::forward);
  Digest found = front.digest;
  found += back.digest;
  if (found != digest_from(whole.begin)) throw_mismatch();

  const LogPosition through = checkpointed(border);
  write(whole.begin, front, through);
  write(border, back, through);
  return found.bytes;
}

Digest StoredSummaries::digest_from(std::string_view begin) const {
  if (!checkpointed_.contains(begin)) return {};
  if (const auto changed = changes_.find(begin); changed != changes_.end())
    return summary_in(changed->second.view()).digest;
  const std::string key = summary_key(begin);
  const std::optional<std::string_view> body = disk_.find(key);
  if (!body) throw_mismatch();
  return summary_in(verified({key, *body})).digest;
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
