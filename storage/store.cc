#include "storage/store.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr size_t kBatchBytes = 8 * kMiB;
constexpr Duration kDrainAfter = 2s;
constexpr Duration kRetryInterval = 250ms;
constexpr size_t kBytesScrubbedAtStart =
    32 * kMiB;  // The rest are left to a slow pass, so that starting is quick.
constexpr size_t kHighestPile = 128;
constexpr size_t kFiledEachBusyTick = 128;
constexpr size_t kFiledEachQuietTick = 16384;
constexpr Token kNotes = 0;  // In the local table.

std::string note_key(std::string_view name) {
  std::string key = position(TableId::local, kNotes);
  append_big(key, static_cast<uint16_t>(name.size()));
  return key.append(name);
}

}  // namespace

Store::Store(Disk& disk, const StoreLimits& limits)
    : disk_(disk), limits_(limits), summaries_(disk), ceiling_(summaries_.highest()) {
  scrub(0, kBytesScrubbedAtStart);
  written_ = synced_ = disk_.replay([&](LogPosition start, std::span<const Record> batch) {
    for (const Record& record : batch) {
      const Summary* summary = summaries_.find(leaf_at(record.key()));
      if (summary == nullptr || start >= summary->checkpointed) apply(record, start);
    }
  });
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

void Store::gather_batch() {
  for (size_t bytes = 0; !queued_.empty() && bytes < kBatchBytes; queued_.pop_front()) {
    bytes += batch_.emplace_back(std::move(queued_.front())).bytes().size();
  }
}

void Store::append() {
  append_.under_way = true;
  disk_.append(batch_, [this](const Disk::Failure& failure) {
    if (!append_.end(failure)) return;
    const LogPosition start = synced_;
    for (const Record& record : batch_) buffer_.prefetch(record.key());
    for (const Record& record : batch_) {
      apply(record, start);
      synced_ += record.bytes().size();
    }
    batch_.clear();
  });
}

void Store::apply(const Record& record, LogPosition logged_at) {
  const RecordView incoming = record.view();
  const LeafId leaf = leaf_at(incoming.key());
  if (incoming.kind() <= RecordKind::tombstone && is_shared(table_of(leaf))) {
    const Stamp stamp = incoming.stamp();
    const bool newest = ceiling_.is_below(incoming.key(), stamp);
    ceiling_.raise(incoming.key(), stamp);
    if (newest) {
      if (buffer_.pile(record, logged_at) >= kHighestPile) file_pile(leaf);
      return;
    }
  }
  // The versions of a key are filed in the order of their coming.
  if (buffer_.piles(incoming.key())) file_pile(leaf);
  file(record, logged_at);
}

size_t Store::file_pile(LeafId leaf) {
  const std::vector<Record> pile = buffer_.take_pile(leaf);
  for (const Record& record : pile) file(record, synced_);
  return pile.size();
}

void Store::file_piles(const KeyRange& range) {
  for (auto leaf = buffer_.next_pile(leaf_at(range.begin)); leaf && *leaf <= leaf_at(range.end);
       leaf = buffer_.next_pile(*leaf)) {
    file_pile(*leaf);
  }
}

void Store::file(const Record& record, LogPosition logged_at) {
  const RecordView incoming = record.view();
  const std::optional<RecordView> held = find(incoming.key());
  const auto change = [&](const Record& to) {
    summaries_.replace(held,
                       incoming.kind() == RecordKind::dropped ? std::nullopt : std::optional(to.view()));
    buffer_.file(to, logged_at);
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

bool Store::checkpoint_is_due() const {
  const std::optional<LogPosition> oldest = buffer_.oldest();
  return oldest && (draining_ || buffer_.bytes() >= limits_.buffer_bytes / 8 * 7 ||
                    synced_ - *oldest >= limits_.log_bytes);
}

// A slice has all the changes to its leaves, so their summaries as they are now match what the map will hold.
void Store::gather_slice() {
  slice_.emplace();
  while (slice_->records.size() < limits_.slice_records && slice_->bytes < kBatchBytes) {
    const std::optional<LeafId> leaf = buffer_.next_for(*slice_);
    if (!leaf) break;
    file_pile(*leaf);
    buffer_.add_to(*slice_, *leaf);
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

void Store::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit) {
  // Only as many piles are filed as the scan reaches.
  const auto first_run = [&](const KeyRange& rest) {
    while (true) {
      std::vector<RecordView> run = buffer_.first_run(rest);
      const std::optional<LeafId> piled = buffer_.next_pile(leaf_at(rest.begin));
      if (!piled || *piled > leaf_at(run.empty() ? rest.end : run.front().key())) return run;
      file_pile(*piled);
    }
  };
  std::vector<RecordView> run = first_run(range);
  size_t next = 0;
  bool wanted = true;
  const auto buffered_through = [&](std::string_view key) {
    return next < run.size() && run[next].key() <= key;
  };
  // Returns the key that it passed.
  const auto visit_buffered = [&] {
    const RecordView record = run[next];
    if (record.kind() != RecordKind::dropped) wanted = visit(record);
    if (++next == run.size()) {
      run = first_run({position_after(record.key()), range.end});
      next = 0;
    }
    return record.key();
  };

  disk_.scan(range, [&](RecordView stored) {
    bool replaced = false;
    while (wanted && buffered_through(stored.key())) replaced = visit_buffered() == stored.key();
    if (wanted && !replaced) wanted = visit(verified(stored));
    return wanted;
  });
  while (wanted && buffered_through(range.end)) visit_buffered();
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

Digest Store::digest(const KeyRange& range) {
  file_piles(range);
  LeafId first = leaf_at(range.begin);
  const LeafId end = leaf_at(range.end);
  if (first == end) return digest_by_scan(range);

  Digest sum = digest_by_scan({leaf_start(end), range.end});
  if (range.begin > leaf_start(first)) sum += digest_by_scan({range.begin, leaf_start(++first)});
  return sum += summaries_.sum(first, end);
}

std::optional<LeafId> Store::scrub(LeafId from, size_t bytes) {
  const LeafId first = std::max(from, leaf_at(whole_table(TableId::standard).begin));
  uint64_t read = 0;
  const std::optional<LeafId> next = summaries_.next(first, [&](LeafId, const Summary& summary) {
    return std::exchange(read, read + summary.digest.bytes) >= bytes;
  });
  const LeafId end = next.value_or(leaf_at(whole_table(TableId::hints).end));
  const Digest found = digest_by_scan({leaf_start(first), leaf_start(end)});
  if (found != summaries_.sum(first, end)) {
    throw DamageError("the stored records are damaged: they do not match their digests");
  }
  return next;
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

  const uint64_t stride = digest(range).entries / parts + 1;
  uint64_t seen = 0;
  scan(range, [&](RecordView record) {
    if (seen > 0 && seen % stride == 0) cut(std::string(record.key()));
    ++seen;
    return true;
  });
  return pieces;
}

}  // namespace gyre
