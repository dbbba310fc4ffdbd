#include "storage/store.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"

namespace gyre {
namespace {

constexpr size_t kBatchBytes = 8 * kMiB;
constexpr Duration kDrainAfter = 2s;

// The local table keeps notes under the token 0, and the digest of each leaf under the token 1.
constexpr Token kNotes = 0;
constexpr Token kDigests = 1;

std::string note_key(std::string_view name) {
  std::string key = position(TableId::local, kNotes);
  append_big(key, static_cast<uint16_t>(name.size()));
  return key.append(name);
}

Record digest_record(LeafId leaf, const Digest& digest) {
  std::string key = position(TableId::local, kDigests);
  append_big(key, uint16_t{sizeof leaf});
  append_big(key, leaf);
  std::string value;
  for (const uint64_t sum : {digest.hash, digest.entries, digest.values, digest.bytes})
    append_big(value, sum);
  return {key, digest.entries == 0 ? RecordKind::dropped : RecordKind::value, Stamp{}, value};
}

RecordView verified(RecordView record) {
  if (record.intact()) return record;
  throw StorageError(
      fmt::format("the stored record '{}' is damaged: its checksum does not match",
                  printable(record.key().substr(std::min(record.key().size(), kStoredKeyHeaderBytes)))));
}

}  // namespace

Store::Store(Disk& disk, const StoreLimits& limits) : disk_(disk), limits_(limits) {
  load_digests();
  written_ = synced_ = disk_.replay([&](LogPosition start, std::span<const Record> batch) {
    for (const Record& record : batch) apply(record, start);
  });
}

void Store::load_digests() {
  disk_.scan({position(TableId::local, kDigests), position(TableId::local, kDigests + 1)},
             [&](RecordView stored) {
               const std::string_view value = verified(stored).value();
               const auto sum = [&](size_t index) {
                 return load_big<uint64_t>(&value.at(index * sizeof(uint64_t)));
               };
               const Digest digest{sum(0), sum(1), sum(2), sum(3)};
               digests_[load_big<LeafId>(user_key(stored.key()).data())] = digest;
               total_ += digest;
               return true;
             });
}

void Store::write(Record record) {
  written_ += record.bytes().size();
  queued_.push_back(std::move(record));
  quiet_since_.reset();
  draining_ = false;
}

void Store::tick(Instant now) {
  if (!quiet_since_) quiet_since_ = now;
  draining_ = now >= *quiet_since_ + kDrainAfter;
}

void Store::write_note(std::string_view name, std::string_view value) {
  write(Record(note_key(name), RecordKind::value, Stamp{.time = written_ + 1}, value));
}

std::optional<std::string_view> Store::find_note(std::string_view name) const {
  const auto note = find(note_key(name));
  return note ? std::optional(note->value()) : std::nullopt;
}

void Store::flush() {
  if (appending_.empty() && !queued_.empty() && buffer_.bytes() < limits_.buffer_bytes) start_append();
  if (!checkpointing_ && checkpoint_is_due()) start_checkpoint();
}

void Store::start_append() {
  size_t bytes = 0;
  for (; !queued_.empty() && bytes < kBatchBytes; queued_.pop_front()) {
    bytes += appending_.emplace_back(std::move(queued_.front())).bytes().size();
  }
  disk_.append(appending_, [this, bytes] {
    for (const Record& record : appending_) apply(record, synced_);
    appending_.clear();
    synced_ += bytes;
  });
}

void Store::apply(const Record& record, LogPosition logged_at) {
  const RecordView next = record.view();
  const std::optional<RecordView> held = find(next.key());
  const bool drops = next.kind() == RecordKind::dropped;
  if (drops ? !held || held->stamp() > next.stamp() : held && held->stamp() >= next.stamp()) return;

  if (table_at(next.key()) != TableId::local) {
    Digest change = drops ? Digest{} : Digest::of(next);
    if (held) change -= Digest::of(*held);
    digests_[leaf_at(next.key())] += change;
    total_ += change;
  }
  buffer_.put(record, logged_at);
}

bool Store::checkpoint_is_due() const {
  const std::optional<LogPosition> oldest = buffer_.oldest();
  return oldest && (draining_ || buffer_.bytes() >= limits_.buffer_bytes / 8 * 7 ||
                    synced_ - *oldest >= limits_.log_bytes);
}

// A slice has all the changes to its leaves, so their digests as they are now match what the map will hold.
void Store::start_checkpoint() {
  checkpointing_ = buffer_.take_slice(limits_.slice_records, kBatchBytes);
  std::vector<Record> digests;
  for (const LeafId leaf : checkpointing_->leaves) {
    if (const Digest* digest = digests_.find(leaf)) digests.push_back(digest_record(leaf, *digest));
  }
  std::vector<Record>& records = checkpointing_->records;
  const auto after_notes = std::ranges::partition_point(
      records, [](const Record& record) { return table_at(record.key()) == TableId::local; });
  records.insert(after_notes, digests.begin(), digests.end());

  disk_.checkpoint(records, buffer_.oldest().value_or(synced_), [this] {
    buffer_.release(*checkpointing_);
    checkpointing_.reset();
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

void Store::scan(const KeyRange& range, const std::function<bool(RecordView)>& visit) const {
  std::vector<RecordView> run = buffer_.first_run(range);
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
      run = buffer_.first_run({position_after(record.key()), range.end});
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

Digest Store::digest_by_scan(const KeyRange& range) const {
  Digest sum;
  if (range.empty() || digests_.find(leaf_at(range.begin)) == nullptr) return sum;
  scan(range, [&](RecordView record) {
    sum += Digest::of(record);
    return true;
  });
  return sum;
}

Digest Store::digest(const KeyRange& range) const {
  LeafId first = leaf_at(range.begin);
  const LeafId end = leaf_at(range.end);
  if (first == end) return digest_by_scan(range);

  Digest sum = digest_by_scan({leaf_start(end), range.end});
  if (range.begin > leaf_start(first)) sum += digest_by_scan({range.begin, leaf_start(++first)});
  for (auto leaf = digests_.ids().lower_bound(first); leaf != digests_.ids().end() && *leaf < end; ++leaf) {
    sum += *digests_.find(*leaf);
  }
  return sum;
}

std::vector<KeyRange> Store::split(const KeyRange& range, size_t parts) const {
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
