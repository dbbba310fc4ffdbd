// The records that are in the log and not yet in the disk's map.
//
// A checkpoint costs one page for each page that it touches, however many records land there. So the
// buffer is never emptied at once: a sweep goes round the key space and takes a slice at a time, always of
// the leaves that have waited longest. Those are twice as full as the average, and nothing is copied aside.
//
// Finding the version that a record replaces costs several cache misses, and far fewer for many records of
// one leaf together. So a record that is known to be the newest may be only piled on its leaf, to be filed
// later. Lookups by key go to a hash table of the newest records, and not through the leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_set.h>

#include "storage/disk.h"
#include "storage/leaves.h"
#include "storage/record.h"
#include "storage/record_table.h"

namespace gyre {

class WriteBuffer {
 public:
  struct Slice {
    std::vector<LeafId> leaves;
    std::vector<Record> records;  // Sorted.
    size_t bytes = 0;
  };

  // Includes what holding the records costs.
  size_t bytes() const { return bytes_; }

  // The newest record of each key.
  const RecordTable& newest() const { return newest_; }
  // Replaces any record with that key. The key must not be on a pile.
  void file(Record record, LogPosition logged_at);
  // Of all that piling records with these keys will touch.
  void prefetch(std::span<const RecordTable::Key> keys) const;
  // The record must be newer than any with its key. Returns the height of the pile.
  size_t pile(const RecordTable::Key& key, Record record, LogPosition logged_at);
  bool piles(std::string_view key) const;

  struct Filed {
    Record record;
    Record before;  // Unless that is only in the map.
  };
  // In the order of their coming.
  std::vector<Filed> file_pile(LeafId id);
  // The first leaf from `from` on that has a pile.
  std::optional<LeafId> next_pile(LeafId from, Direction direction = Direction::forward) const;
  // The first few filed records in `range`, all of one leaf, in the order of the walk.
  std::vector<RecordView> first_run(const KeyRange& range, Direction direction) const;

  // The leaf that the sweep has reached, or nothing if that would take `slice` round the end.
  std::optional<LeafId> next_for(const Slice& slice) const;
  // The first key there that it has yet to take. The leaf's pile must be empty.
  std::string next_in(LeafId id) const;
  // Takes the records of a range around that key, until the slice has `most`. They stay readable until they
  // are released, and only one slice may be out. The sweep stays until it has taken all that it found in the
  // leaf.
  void add_to(Slice& slice, const KeyRange& range, LogPosition now, size_t most = SIZE_MAX);
  bool has_untaken(LeafId id) const;
  void release(const Slice& slice);
  // The oldest place in the log that holds a record which no slice has taken.
  std::optional<LogPosition> oldest() const;

 private:
  // With the token beside the pointer, a search touches no record but the one that it finds.
  struct Entry {
    Token token;
    mutable Record record;

    std::string_view key() const { return record.key(); }
  };
  struct Sought {
    Token token;
    std::string_view position;

    std::string_view key() const { return position; }
  };
  struct ByKey {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const {
      return a.token != b.token ? a.token < b.token : a.key() < b.key();
    }
  };
  using Entries = absl::btree_set<Entry, ByKey>;

  struct Leaf {
    std::vector<Entry> pile;
    std::optional<LogPosition> oldest;  // Of `pile` and `fresh`.
    Entries fresh;
    Entries taken;
  };

  static Entries::const_iterator lower_bound(const Entries& entries, LeafId id, std::string_view position);
  void set_oldest(Leaf& leaf, std::optional<LogPosition> oldest);
  Leaf& leaf_to_fill(const Record& record, LogPosition logged_at);
  // Returns the record that it has replaced among the fresh.
  Record insert(Leaf& leaf, const Entry& entry);

  RecordTable newest_;
  LeafMap<Leaf> leaves_;
  absl::btree_multiset<LogPosition> oldest_of_leaves_;
  absl::btree_set<LeafId> piled_;
  LeafId sweep_ = 0;
  // While the sweep is within a leaf.
  std::string sweep_key_;
  std::string last_on_entering_;  // Or it would chase ascending keys for ever, and the log never be freed.
  LogPosition entered_at_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gyre
