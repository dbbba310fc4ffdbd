#include "storage/store.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr size_t kBatchBytes = 8 * kMiB;
constexpr size_t kBatchEntryBytes = 64 * kMiB;
constexpr Duration kDrainAfter = 2s;
constexpr Duration kRetryInterval = 250ms;
constexpr size_t kBytesScrubbedAtStart =
    32 * kMiB;  // The rest are left to a slow pass, so that starting is quick.
constexpr size_t kHighestPile = 128;
constexpr size_t kFiledEachBusyTick = 128;
constexpr size_t kFiledEachQuietTick = 16384;
constexpr size_t kPiecesCutEachTick = 8;
constexpr std::string_view kIndexesNote = "indexes";
constexpr Token kNotes = 0;  // In the local table.

[[noreturn]] void throw_mismatch() {
  throw DamageError("the stored records are damaged: they do not match their digests");
}

std::string note_key(std::string_view name) {
  std::string key = position(TableId::local, kNotes);
  append_big(key, static_cast<uint16_t>(name.size()));
  return key.append(name);
}

}  // namespace

Store::Store(Disk& disk, const StoreLimits& limits)
    : disk_(disk), limits_(limits), summaries_(disk, limits.piece_bytes), ceiling_(summaries_.highest()) {
  KeyRange unscrubbed = kept_keys();
  scrub(unscrubbed, kBytesScrubbedAtStart);
  load_indexes();
  const LogPosition end = disk_.replay([&](LogPosition start, std::span<const Record> batch) {
    synced_ = start;
    for (const Record& record : batch) {
      const Summary* summary = summaries_.find(leaf_at(record.key()));
      if (summary == nullptr || start >= summary->checkpointed) {
        apply(record);
      } else if (indexers_.contains(table_at(record.key()))) {
        change_entries({}, find(record.key()));  // They may have been checkpointed later than the record.
      }
    }
  });
  written_ = synced_ = end;
}

void Store::write(Record record) {
  written_ += record.bytes().size();
  queued_.push_back(std::move(record));
  quiet_since_.reset();
  draining_ = false;
}

void Store::tick(Instant now) {
  const size_t budget = quiet_since_ ? kFiledEachQuietTick : kFiledEachBusyTick;
  for (size_t filed = 0; filed < budget && buffer_.next_pile(0);) {
    filing_ = buffer_.next_pile(filing_).value_or(*buffer_.next_pile(0));
    filed += file_pile(filing_);
  }

  for (size_t cut = 0; cut < kPiecesCutEachTick; ++cut) {
    const std::optional<Pieces::Piece> large = summaries_.pieces().next_too_large();
    if (large) cut_piece_off(large->range);
  }

  if (!quiet_since_) quiet_since_ = now;
  // A checkpoint lets go of log, which may be just the room that a failed append needs.
  draining_ = now >= *quiet_since_ + kDrainAfter || append_.failure;
  if (now < next_retry_) return;
  next_retry_ = now + kRetryInterval;
  append_.may_retry = checkpoint_.may_retry = true;
}

void Store::write_note(std::string_view name, std::string_view value) {
  write(Record(note_key(name), RecordKind::value, Stamp{.time = written_ + 1}, value));
}

std::optional<std::string_view> Store::find_note(std::string_view name) const {
  const auto note = find(note_key(name));
  return note ? std::optional(note->value()) : std::nullopt;
}

void Store::flush() {
  if (batch_.empty() && buffer_.bytes() < limits_.buffer_bytes) gather_batch();
  if (!batch_.empty() && append_.may_start()) append();
  if (!slice_ && checkpoint_is_due()) gather_slice();
  if (slice_ && checkpoint_.may_start()) checkpoint();
}

bool Store::Work::end(const Disk::Failure& result) {
  under_way = false;
  failure = result;
  may_retry = !failure;
  return !failure;
}

// A batch is applied in one go, and its entries may take far more room than its records.
void Store::gather_batch() {
  size_t entry_bytes = 0;
  for (size_t bytes = 0; !queued_.empty() && bytes < kBatchBytes && entry_bytes < kBatchEntryBytes;
       queued_.pop_front()) {
    const Record& record = batch_.emplace_back(std::move(queued_.front()));
    bytes += record.bytes().size();
    const auto indexer = indexers_.empty() ? indexers_.end() : indexers_.find(table_at(record.key()));
    if (indexer != indexers_.end()) entry_bytes += indexer->second.most_bytes_for(record.view());
  }
}

void Store::append() {
  append_.under_way = true;
  disk_.append(batch_, [this](const Disk::Failure& failure) {
    if (!append_.end(failure)) return;
    for (const Record& record : batch_) buffer_.prefetch(record.key());
    for (const Record& record : batch_) apply(record);
    for (const Record& record : batch_) synced_ += record.bytes().size();
    batch_.clear();
  });
}

// Until a batch has been applied, `synced_` is where it begins.
void Store::apply(const Record& record) {
  const RecordView incoming = record.view();
  const LeafId leaf = leaf_at(incoming.key());
  if (incoming.kind() <= RecordKind::tombstone && is_shared(table_of(leaf))) {
    const Stamp stamp = incoming.stamp();
    const bool newest = ceiling_.is_below(incoming.key(), stamp);
    ceiling_.raise(incoming.key(), stamp);
    if (newest && !indexers_.contains(table_of(leaf))) {
      if (buffer_.pile(record, synced_) >= kHighestPile) file_pile(leaf);
      return;
    }
  }
  // The versions of a key are filed in the order of their coming.
  if (buffer_.piles(incoming.key())) file_pile(leaf);
  file(record);
  if (table_of(leaf) == TableId::local && user_key(incoming.key()) == kIndexesNote) load_indexes();
}

size_t Store::file_pile(LeafId leaf) {
  const std::vector<Record> pile = buffer_.take_pile(leaf);
  for (const Record& record : pile) file(record);
  return pile.size();
}

void Store::file_piles(const KeyRange& range) {
  for (auto leaf = buffer_.next_pile(leaf_at(range.begin)); leaf && *leaf <= leaf_at(range.end);
       leaf = buffer_.next_pile(*leaf)) {
    file_pile(*leaf);
  }
}

void Store::file(const Record& record) {
  const RecordView incoming = record.view();
  const std::optional<RecordView> held = find(incoming.key());
  const auto change = [&](const Record& to) {
    const auto after = incoming.kind() == RecordKind::dropped ? std::nullopt : std::optional(to.view());
    summaries_.replace(held, after);
    change_entries(held, after);
    buffer_.file(to, synced_);
  };
  if (incoming.kind() == RecordKind::dropped) {
    if (held && held->stamp() == incoming.stamp()) change(record);
  } else if (incoming.kind() == RecordKind::siblings) {
    const Record joined = merge(held ? Record(*held) : Record(), record);
    if (!held || held->stamp() != joined.stamp()) change(joined);
  } else if (!held || held->stamp() < incoming.stamp()) {
    change(record);
  }
}

void Store::keep_indexes(const std::vector<HeldIndex>& indexes) {
  write_note(kIndexesNote, encode_indexes(indexes));
}

void Store::load_indexes() {
  indexes_ = decode_indexes(find_note(kIndexesNote).value_or(""));
  indexers_.clear();
  for (const HeldIndex& index : indexes_) {
    if (!index.global) indexers_[index.table].add(index);
  }
}

bool Store::has_built(const Index& index) const {
  return std::ranges::any_of(indexes_, [&](const HeldIndex& held) {
    return held.id == index.id && held.since == index.since && held.built;
  });
}

void Store::change_entries(std::optional<RecordView> before, std::optional<RecordView> after) {
  if (indexers_.empty() || (!before && !after)) return;
  const auto indexer = indexers_.find(table_at((after ? after : before)->key()));
  if (indexer == indexers_.end()) return;
  const std::vector<std::string> had = indexer->second.entries_of(before);
  const std::vector<std::string> has = indexer->second.entries_of(after);
  for (const std::string& entry : had) {
    if (!std::ranges::binary_search(has, entry)) erase_entry(entry);
  }
  for (const std::string& entry : has) {
    if (!std::ranges::binary_search(had, entry)) add_entry(entry);
  }
}

bool Store::hasten_checkpoint(LogPosition through) {
  hastened_ = std::max(hastened_.value_or(0), through);
  return needed_from_ > through || buffer_.bytes() == 0;
}

bool Store::checkpoint_is_due() const {
  const std::optional<LogPosition> oldest = buffer_.oldest();
  return oldest && (draining_ || oldest <= hastened_ || buffer_.bytes() >= limits_.buffer_bytes / 8 * 7 ||
                    synced_ - *oldest >= limits_.log_bytes);
}

// A slice has all the changes to its leaves, so their summaries as they are now match what the map will hold.
void Store::gather_slice() {
  slice_.emplace();
  while (slice_->records.size() < limits_.slice_records && slice_->bytes < kBatchBytes) {
    const std::optional<LeafId> leaf = buffer_.next_for(*slice_);
    if (!leaf) break;
    file_pile(*leaf);
    if (table_of(*leaf) < TableId::entries) {
      buffer_.add_to(*slice_, *leaf);
    } else {
      buffer_.add_some_to(*slice_, *leaf, limits_.slice_records - slice_->records.size(), synced_);
    }
  }
  needed_after_slice_ = buffer_.oldest().value_or(synced_);
  std::vector<Record> summaries;
  for (const LeafId leaf : slice_->leaves) {
    if (Record summary = summaries_.to_record(leaf, synced_, ceiling_.highest()))
      summaries.push_back(std::move(summary));
  }
  std::vector<Record>& records = slice_->records;
  const auto after_notes = std::ranges::partition_point(
      records, [](const Record& record) { return table_at(record.key()) == TableId::local; });
  records.insert(after_notes, summaries.begin(), summaries.end());
}

void Store::checkpoint() {
  checkpoint_.under_way = true;
  disk_.checkpoint(slice_->records, needed_after_slice_, [this](const Disk::Failure& failure) {
    if (!checkpoint_.end(failure)) return;
    buffer_.release(*slice_);
    needed_from_ = needed_after_slice_;
    slice_.reset();
  });
}

std::optional<RecordView> Store::find(std::string_view key) const {
  if (const Record* buffered = buffer_.find(key)) {
    const RecordView record = buffered->view();
    return record.kind() == RecordKind::dropped ? std::nullopt : std::optional(record);
  }
  const std::optional<std::string_view> body = disk_.find(key);
  return body ? std::optional(verified({key, *body})) : std::nullopt;
}

Record Store::copy_of(std::string_view key) const {
  if (const Record* buffered = buffer_.find(key))
    return buffered->view().kind() == RecordKind::dropped ? Record() : *buffered;
  const std::optional<RecordView> held = find(key);
  return held ? Record(*held) : Record();
}

void Store::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit, Direction direction) {
  const bool forward = direction == Direction::forward;
  const auto reaches = [&](const auto& place, const auto& other) {
    return forward ? place >= other : place <= other;
  };
  // Only as many piles are filed as the scan reaches.
  const auto first_run = [&](const KeyRange& rest) {
    while (true) {
      std::vector<RecordView> run = buffer_.first_run(rest, direction);
      const std::optional<LeafId> piled =
          buffer_.next_pile(leaf_at(forward ? rest.begin : rest.end), direction);
      if (!piled || !reaches(leaf_at(!run.empty() ? run.front().key()
                                     : forward    ? rest.end
                                                  : rest.begin),
                             *piled))
        return run;
      file_pile(*piled);
    }
  };
  std::vector<RecordView> run = first_run(range);
  size_t next = 0;
  bool wanted = true;
  // Returns the key that it passed.
  const auto visit_buffered = [&] {
    const RecordView record = run[next];
    if (record.kind() != RecordKind::dropped) wanted = visit(record);
    if (++next == run.size() && wanted) {
      run = first_run(forward ? KeyRange{position_after(record.key()), range.end}
                              : KeyRange{range.begin, std::string(record.key())});
      next = 0;
    }
    return record.key();
  };
  const auto visit_stored = [&](RecordView stored) {
    bool replaced = false;
    while (wanted && next < run.size() && reaches(stored.key(), run[next].key()))
      replaced = visit_buffered() == stored.key();
    if (wanted && !replaced) wanted = visit(verified(stored));
    return wanted;
  };

  disk_.scan(range, visit_stored, direction);
  while (wanted && next < run.size()) visit_buffered();
}

void Store::scan_some(KeyRange& rest, size_t bytes, const std::function<void(RecordView)>& visit,
                      const std::function<bool()>& enough) {
  std::optional<std::string> stopped_at;
  size_t read = 0;
  scan(rest, [&](RecordView record) {
    visit(record);
    read += record.size();
    if (read >= bytes || (enough && enough())) stopped_at = position_after(record.key());
    return !stopped_at;
  });
  rest.begin = stopped_at.value_or(rest.end);
}

void Store::scan_entries_due(const HeldIndex& index, KeyRange& rest, size_t bytes,
                             const std::function<void(RecordView, const std::string& entry)>& visit) {
  Indexer indexer;
  indexer.add(index);
  const auto visit_entries = [&](RecordView record) {
    for (const std::string& entry : indexer.entries_of(record)) visit(record, entry);
  };
  scan_some(rest, bytes, visit_entries, [this] { return !has_room(); });
}

Digest Store::digest_by_scan(const KeyRange& range) {
  Digest sum;
  if (range.empty()) return sum;
  scan(range, [&](RecordView record) {
    sum += Digest::of(record);
    return true;
  });
  return sum;
}

Digest Store::digest_within_leaf(const KeyRange& range) {
  if (!summaries_.pieces().has(leaf_at(range.begin))) return digest_by_scan(range);
  Digest sum;
  for (KeyRange rest = range; !rest.empty();) {
    const auto [whole, digest] = summaries_.pieces().at(rest.begin);
    const KeyRange part = intersection(whole, rest);
    sum += part == whole ? digest : digest_by_scan(part);
    rest.begin = part.end;
  }
  return sum;
}

Digest Store::digest(const KeyRange& range) {
  file_piles(range);
  LeafId first = leaf_at(range.begin);
  const LeafId end = leaf_at(range.end);
  if (first == end) return digest_within_leaf(range);

  Digest sum = digest_within_leaf({leaf_start(end), range.end});
  if (range.begin > leaf_start(first)) sum += digest_within_leaf({range.begin, leaf_start(++first)});
  return sum += summaries_.sum(first, end);
}

std::optional<Digest> Store::digest(const Scope& scope) {
  if (scope.salts.all()) return digest(scope.range);
  Digest sum;
  scan(scope.range, [&](RecordView record) {
    if (scope.salts.cover(record.key())) sum += Digest::of(record);
    return true;
  });
  return sum;
}

// It leaves at least the last record to the rest.
void Store::cut_piece_off(const KeyRange& large) {
  Pieces::Piece front{large};
  std::optional<Digest> last;
  scan(large, [&](RecordView record) {
    if (last) {
      front.digest += *last;
      front.range.end = record.key();
    }
    last = Digest::of(record);
    return front.digest.bytes < limits_.piece_bytes;
  });
  if (front.range == large) throw_mismatch();
  summaries_.pieces().cut(front);
}

// What is cut off a large piece matches its digest by making, so any damage shows in the last of it.
void Store::scrub(KeyRange& rest, size_t bytes) {
  Pieces& pieces = summaries_.pieces();
  for (uint64_t read = 0; !rest.empty() && read < bytes;) {
    KeyRange range = rest;
    if (const LeafId first = leaf_at(rest.begin); pieces.has(first)) {
      file_pile(first);
      if (const Pieces::Piece piece = pieces.at(rest.begin); pieces.is_too_large(piece.digest)) {
        cut_piece_off(piece.range);
        read += limits_.piece_bytes;
        continue;
      }
      range = pieces.at(rest.begin).range;
    } else {
      uint64_t sum = read;
      const auto next = summaries_.next(first, [&](LeafId leaf, const Summary& summary) {
        return pieces.has(leaf) || std::exchange(sum, sum + summary.digest.bytes) >= bytes;
      });
      range = {leaf_start(first), next ? leaf_start(*next) : rest.end};
    }
    const Digest found = digest_by_scan(range);
    if (found != digest(range)) throw_mismatch();
    read += found.bytes;
    rest.begin = range.end;
  }
}

std::vector<KeyRange> Store::split(const KeyRange& range, size_t parts) {
  std::vector<KeyRange> pieces{range};
  const auto cut = [&](std::string at) {
    pieces.back().end = at;
    pieces.push_back({std::move(at), range.end});
  };

  const LeafId first = leaf_at(range.begin);
  const LeafId end = leaf_at(range.end) + (range.end > leaf_start(leaf_at(range.end)) ? 1 : 0);
  if (end > first + 1) {
    const LeafId stride = (end - first + parts - 1) / parts;
    for (LeafId leaf = first + stride; leaf < end; leaf += stride) cut(leaf_start(leaf));
    return pieces;
  }

  if (const auto borders = summaries_.pieces().borders_in(range); !borders.empty()) {
    const size_t stride = borders.size() / parts + 1;
    for (size_t border = stride - 1; border < borders.size(); border += stride)
      cut(std::string(borders[border]));
    return pieces;
  }

  const uint64_t stride = digest(range).entries / parts + 1;
  uint64_t seen = 0;
  scan(range, [&](RecordView record) {
    if (seen > 0 && seen % stride == 0) cut(std::string(record.key()));
    ++seen;
    return true;
  });
  return pieces;
}

void Store::keep_border(std::string_view position) {
  Pieces& pieces = summaries_.pieces();
  if (!pieces.has(leaf_at(position)) || position <= leaf_start(leaf_at(position))) return;
  const Pieces::Piece piece = pieces.at(position);
  if (piece.range.begin == position || pieces.is_too_large(piece.digest)) return;
  file_pile(leaf_at(position));
  const KeyRange front{pieces.at(position).range.begin, std::string(position)};
  pieces.cut({front, digest_by_scan(front)});
}

std::optional<std::string> Store::median(const KeyRange& range) {
  const uint64_t half = digest(range).bytes / 2;
  std::optional<std::string> key;
  uint64_t passed = 0;
  scan(range, [&](RecordView record) {
    if (passed > 0) key = record.key();
    return std::exchange(passed, passed + record.size()) < half;
  });
  return key;
}

std::string Store::reach(const KeyRange& range, size_t bytes) {
  const LeafId first = leaf_at(range.begin);
  const LeafId last = leaf_at(range.end);
  uint64_t sum = 0;
  for (LeafId leaf = first; leaf <= last; ++leaf) {
    const std::optional<LeafId> held = summaries_.next(leaf, [](LeafId, const Summary&) { return true; });
    leaf = std::min(held.value_or(last + 1), buffer_.next_pile(leaf).value_or(last + 1));
    if (leaf > last || leaf_start(leaf) >= range.end) break;
    file_pile(leaf);
    const uint64_t in_leaf = summaries_.find(leaf)->digest.bytes;
    if (sum > 0 && sum + in_leaf > bytes) return leaf_start(leaf);
    sum += in_leaf;
    if (!summaries_.pieces().is_too_large(summaries_.find(leaf)->digest)) continue;
    KeyRange rest = intersection(range, leaf_range(leaf));
    scan_some(rest, bytes, [](RecordView) {});
    return rest.begin;
  }
  return range.end;
}

}  // namespace gyre
