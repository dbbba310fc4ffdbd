// The way of a write: from the queue into the log, and from there into the buffer, the summaries and the
// indexes.
#include "storage/store.h"

#include <algorithm>
#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr size_t kBatchBytes = 8 * kMiB;
constexpr size_t kBatchEntryBytes = 16 * kMiB;
constexpr Duration kDrainAfter = 2s;
constexpr Duration kRetryInterval = 250ms;
constexpr size_t kBytesScrubbedAtStart =
    32 * kMiB;                         // The rest are left to a slow pass, so that starting is quick.
constexpr size_t kHighestPile = 8192;  // Filing one takes a few milliseconds.
constexpr size_t kPiecesCutEachTick = 8;
constexpr Duration kKeepUnused = 5min;  // Digests by salt, and borders.
constexpr std::string_view kIndexesNote = "indexes";
constexpr Token kNotes = 0;  // In the local table.

std::string note_key(std::string_view name) {
  std::string key = position(TableId::local, kNotes);
  append_big(key, static_cast<uint16_t>(name.size()));
  return key.append(name);
}

}  // namespace

Store::Store(Disk& disk, const StoreLimits& limits)
    : disk_(disk),
      limits_(limits),
      summaries_(limits.piece_bytes, limits.most_pieces),
      stored_(disk, summaries_),
      ceiling_(stored_.take_ceiling()) {
  KeyRange unscrubbed = kept_keys();
  scrub(unscrubbed, kBytesScrubbedAtStart);
  load_indexes();
  const LogPosition end = disk_.replay([&](LogPosition start, std::span<const Record> batch) {
    synced_ = start;
    for (const Record& record : batch) {
      if (start >= stored_.checkpointed(record.key())) {
        apply(record, RecordTable::Key(record.key()));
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

void Store::tick(Instant now, bool busy) {
  if (busy) quiet_since_.reset();
  file_for_tick(quiet_since_.has_value());

  for (size_t cut = 0; cut < kPiecesCutEachTick; ++cut) {
    const std::optional<Piece> large = summaries_.next_large();
    if (large) cut_front_off(large->range);
  }
  if (now >= next_review_) {
    next_review_ = now + kKeepUnused;
    summaries_.forget_unused_salts();
    summaries_.release_unused_borders();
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
  if (batch_.empty() && !queued_.empty() && has_room() && disk_.wants_batch(queued_.size())) gather_batch();
  if (!batch_.empty() && append_.may_start()) append();
  step_compaction();
  if (stepping_) return;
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
    in_batches(batch_, [this](std::span<const Record> records, std::span<const RecordTable::Key> keys) {
      for (const RecordTable::Key& key : keys) {
        ceiling_.prefetch(key.bytes);
        buffer_.prefetch_pile(key.bytes);
      }
      buffer_.newest().prefetch(keys);
      for (size_t i = 0; i < keys.size(); ++i) apply(records[i], keys[i]);
    });
    for (const Record& record : batch_) synced_ += record.bytes().size();
    batch_.clear();
  });
}

// Until a batch has been applied, `synced_` is where it begins.
void Store::apply(const Record& record, const RecordTable::Key& key) {
  const RecordView incoming = record.view();
  const LeafId leaf = leaf_at(incoming.key());
  if (incoming.kind() <= RecordKind::tombstone && is_shared(table_of(leaf))) {
    const Stamp stamp = incoming.stamp();
    const auto is_newer_than_buffered = [&] {
      const Record* buffered = buffer_.newest().find(key);
      return buffered != nullptr && buffered->stamp() < stamp;
    };
    const bool newest = ceiling_.is_below(incoming.key(), stamp) || is_newer_than_buffered();
    ceiling_.raise(incoming.key(), stamp);
    // A range table's keys crowd into few leaves, and often come in order, so that piling gains nothing.
    if (newest && !is_ordered(table_of(leaf)) && !indexers_.contains(table_of(leaf))) {
      if (buffer_.pile(key, record, synced_) >= kHighestPile) file_pile(leaf);
      return;
    }
  }
  // The versions of a key are filed in the order of their coming.
  if (buffer_.piles(key)) file_pile(leaf);
  file(record);
  if (table_of(leaf) == TableId::local && user_key(incoming.key()) == kIndexesNote) load_indexes();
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

}  // namespace gyre
