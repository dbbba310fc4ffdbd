// A peer's records. A write is queued, logged with many others in one sync, and only then shown; it reaches
// the disk's map later, in a checkpoint. Two versions of a key are merged, so writes can be repeated and
// reordered freely. Work that the disk fails is tried again until it succeeds. Any read may throw
// DamageError.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "ring/cluster_state.h"
#include "storage/ceiling.h"
#include "storage/digest.h"
#include "storage/disk.h"
#include "storage/indexes.h"
#include "storage/leaves.h"
#include "storage/stored_summaries.h"
#include "storage/summaries.h"
#include "storage/write_buffer.h"

namespace gyre {

struct StoreLimits {
  size_t queue_bytes = 48 * kMiB;    // Waiting for a sync.
  size_t buffer_bytes = 128 * kMiB;  // More means fewer pages written for each record.
  size_t log_bytes = 192 * kMiB;     // More means a slower start after a crash.
  size_t slice_records = 8192;       // Each may dirty a page, which LMDB holds in memory until it commits.
  size_t piece_bytes = 256 * kKiB;   // Less means shorter scans for a digest, and more memory.
  size_t most_pieces = 65536;        // Besides one for each leaf. To stay so few, they grow with the data.
};

class Store {
 public:
  // Recovers all that was synced.
  Store(Disk& disk, const StoreLimits& limits);

  void write(Record record);
  // Forgets that version, unless another has come by the time that this is synced.
  void drop(RecordView record) { write(Record(record.key(), RecordKind::dropped, record.stamp())); }
  // A write is durable and visible once `synced` has reached what `written` was just after it.
  LogPosition written() const { return written_; }
  LogPosition synced() const { return synced_; }
  // Whether writes should be refused or held back for now.
  bool backlogged() const { return written_ - synced_ >= limits_.queue_bytes || stalled(); }
  // Whether a fault of the disk keeps writes from being synced.
  bool stalled() const {
    return append_.failure || (checkpoint_.failure && buffer_.bytes() >= limits_.buffer_bytes);
  }
  const Disk::Failure& fault() const { return append_.failure ? append_.failure : checkpoint_.failure; }

  size_t buffered_bytes() const { return buffer_.bytes(); }
  // In place of those limits, from now on.
  void allow(size_t queue_bytes, size_t buffer_bytes) {
    limits_.queue_bytes = queue_bytes;
    limits_.buffer_bytes = buffer_bytes;
  }

  // Starts whatever disk work is due. Call it after each batch of events.
  void flush();
  // For when nobody is waiting for this thread. It keeps small what a digest or a checkpoint must catch up
  // on.
  void work_ahead();
  // Once writes have stopped for a while, and the peer is not otherwise `busy`, the buffer is emptied into
  // the map.
  void tick(Instant now, bool busy = false);

  // Views last until the disk next completes some work, and one from `find` may borrow `key`. `visit` returns
  // false to stop.
  std::optional<RecordView> find(std::string_view key) const;
  Record copy_of(std::string_view key) const;
  // Much quicker than `find` for each. It leaves it to the caller to have the records `verified`.
  std::vector<std::optional<RecordView>> peek(std::span<const std::string_view> keys) const;
  void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
            Direction direction = Direction::forward);
  // Takes about so many bytes off the front of the range, or fewer if that is `enough`.
  void scan_some(KeyRange& rest, size_t bytes, const std::function<void(RecordView)>& visit,
                 const std::function<bool()>& enough = {});
  // The same, for the entries that those records should have in a local index. It stops when there is no
  // room.
  void scan_entries_due(const HeldIndex& index, KeyRange& rest, size_t bytes,
                        const std::function<void(RecordView, const std::string& entry)>& visit);
  // No value or tombstone of the users' that is here has a higher stamp.
  const Stamp& highest() const { return ceiling_.highest(); }

  Digest digest(const KeyRange& range);
  // After many writes, or where only some salts are asked for, there may be too much to do at once. It then
  // returns nothing, and goes on from there when it is asked again.
  std::optional<Digest> digest(const Scope& scope);
  // These two follow writes within a tick, and under heavy load within seconds.
  const Digest& total() const { return summaries_.total(); }
  const Summaries& summaries() const { return summaries_; }
  // Reads the piece there, to learn when its first record really expires.
  void review_expiry(std::string_view position);
  // Takes about so many bytes off the front of what is left of `kept_keys`, and throws DamageError unless
  // they are just what their digests say.
  void scrub(KeyRange& rest, size_t bytes);
  static KeyRange kept_keys() { return {shared_keys().begin, whole_table(TableId::hints).end}; }
  // Cuts the range into at most this many of like size, where their digests are cheap to get. A range with
  // two or more records always gets smaller.
  std::vector<KeyRange> split(const KeyRange& range, size_t parts);

  // Makes a piece begin there, if that is within a large leaf, so that a digest between such borders reads
  // nothing. That lasts for some minutes, and it is nearly free to ask again.
  void keep_border(std::string_view position);
  // The key of a record near the middle by bytes, and never the first. Nothing with under two records.
  std::optional<std::string> median(const KeyRange& range);

  // Where about so many bytes of the range end. That is between pieces, and takes in at least one.
  std::string reach(const KeyRange& range, size_t bytes);

  // From when this is synced, a record's entries in the local indexes change with it. They are read like
  // records, but are not logged, since a replay makes them again. A crash may leave some that are stale.
  void keep_indexes(const std::vector<HeldIndex>& indexes);
  const std::vector<HeldIndex>& indexes() const { return indexes_; }
  bool has_built(const Index& index) const;
  // For building and clearing an index, while there is room.
  void add_entry(std::string_view entry) { buffer_.file({entry, RecordKind::value, {}}, synced_); }
  void erase_entry(std::string_view entry) { buffer_.file({entry, RecordKind::dropped, {}}, synced_); }
  bool has_room() const { return buffer_.bytes() < limits_.buffer_bytes; }
  // Returns whether the map has all that was buffered while the log was synced to there.
  bool hasten_checkpoint(LogPosition through);

  struct Compacting {
    bool running = false;
    double progress = 0;
    Disk::Failure failure;
  };
  // Gives back the space of all that has been dropped or overwritten so far. Reads and writes go on
  // meanwhile.
  void begin_compaction();
  void abandon_compaction();
  const Compacting& compacting() const { return compacting_; }
  uint64_t file_bytes() const { return disk_.file_bytes(); }

  // Small named values that belong to this peer alone. They take the same path as any write, in order.
  void write_note(std::string_view name, std::string_view value);
  std::optional<std::string_view> find_note(std::string_view name) const;

 private:
  struct Work {
    bool under_way = false;
    Disk::Failure failure;  // Of the last try.
    bool may_retry = true;

    bool may_start() const { return !under_way && may_retry; }
    // Returns whether it succeeded.
    bool end(const Disk::Failure& result);
  };

  // A range, as the whole pieces in it and what is left at either end.
  struct Cover {
    KeyRange front;
    KeyRange whole;
    KeyRange back;
  };

  void apply(const Record& record, const RecordTable::Key& key);
  static std::optional<RecordView> unless_dropped(const Record& buffered);
  static std::optional<RecordView> stored(std::string_view key, std::optional<std::string_view> body);
  void file(const Record& record);
  void load_indexes();
  void change_entries(std::optional<RecordView> before, std::optional<RecordView> after);
  size_t file_pile(LeafId leaf);
  // These two return whether they have filed all.
  bool file_piles(const KeyRange& range, size_t most = SIZE_MAX);
  bool file_some_piles(const KeyRange& range);
  size_t file_next_pile();
  void file_for_tick(bool quiet);
  void gather_batch();
  void append();

  bool checkpoint_is_due() const;
  void gather_slice();
  uint64_t gather_piece(std::string_view key);
  void gather_joined_pieces();
  void checkpoint();
  void step_compaction();

  Summary read_summary(const KeyRange& range, DigestsBySalt* by_salt = nullptr);
  void cut_front_off(const KeyRange& piece, std::optional<std::string_view> limit = {});
  // These two leave summaries that are up to date, of pieces that are not oversized.
  Piece piece_at(std::string_view position);
  void cut_oversized(const KeyRange& range);
  Cover cover(const KeyRange& range);

  Disk& disk_;
  StoreLimits limits_;
  WriteBuffer buffer_;
  Summaries summaries_;
  StoredSummaries stored_;
  Instant next_review_{};
  Ceiling ceiling_;
  LeafId filing_ = 0;
  std::optional<size_t> left_piled_;
  std::vector<HeldIndex> indexes_;
  std::map<TableId, Indexer> indexers_;

  std::deque<Record> queued_;
  std::vector<Record> batch_;
  Work append_;
  std::optional<WriteBuffer::Slice> slice_;
  LogPosition needed_after_slice_ = 0;
  LogPosition needed_from_ = 0;
  std::optional<LogPosition> hastened_;
  Work checkpoint_;
  Instant next_retry_{};
  LogPosition written_ = 0;
  LogPosition synced_ = 0;
  std::optional<Instant> quiet_since_;
  bool draining_ = false;

  Compacting compacting_;
  LogPosition compact_after_ = 0;
  bool stepping_ = false;
  bool stepped_last_ = false;
  bool copy_is_litter_ = false;
};

}  // namespace gyre
