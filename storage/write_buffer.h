// The records that are in the log and not yet in the disk's map.
//
// A checkpoint costs one page for each page that it touches, however many records land there. So the
// buffer is never emptied at once: a sweep goes round the key space and takes a slice at a time, always of
// the leaves that have waited longest. Those are twice as full as the average, and nothing is copied aside.
//
// Lookups by key go to a hash table of the newest records. To put a record in its place, and to find the
// version that it replaces, costs many cache misses, and far fewer for many neighbours together. So a record
// that is known to be the newest may be only piled with those of the leaves around, to be filed later.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
  static constexpr LeafId kLeavesInPile = 16;

  struct Slice {
    std::vector<LeafId> leaves;
    std::vector<Record> records;  // Sorted.
    size_t bytes = 0;
    size_t pages = 0;  // Of the map that it may dirty, as its gatherer reckons.
  };

  // Includes what holding the records costs.
  size_t bytes() const { return bytes_; }

  // The newest record of each key.
  const RecordTable& newest() const { return newest_; }
  // Replaces any record with that key. The key must not be on a pile.
  void file(Record record, LogPosition logged_at);
  // The record must be newer than any with its key. Returns the height of the pile.
  size_t pile(const RecordTable::Key& key, Record record, LogPosition logged_at);
  bool piles(const RecordTable::Key& key) const;
  void prefetch_pile(std::string_view key) const;
  size_t piled() const { return piled_; }

  struct Filed {
    Record record;
    Record before;  // Unless that is only in the map.
  };
  // That of the leaf, by token, and then in the order of their coming.
  std::vector<Filed> file_pile(LeafId id);
  // The first leaf from `from` on that may have piled records.
  std::optional<LeafId> next_pile(LeafId from, Direction direction = Direction::forward) const;
  // The first few filed records in `range`, all of one leaf, in the order of the walk.
  std::vector<RecordView> first_run(const KeyRange& range, Direction direction) const;

  // The leaf that the sweep has reached, or nothing if that would take `slice` round the end. Once its pile
  // is filed, that may prove to be another.
  std::optional<LeafId> next_for(const Slice& slice) const;
  // The first key there that it has yet to take. The leaf's pile must be empty.
  std::string next_in(LeafId id) const;
  // Takes the records of a range around that key, and returns how many. They stay readable until they
  // are released, and only one slice may be out. The sweep stays until it has taken all that it found in the
  // leaf.
  size_t add_to(Slice& slice, const KeyRange& range, LogPosition now, size_t most = SIZE_MAX);
  // Of filed records.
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
    const Record* find(const Sought& sought) const;

    std::optional<LogPosition> oldest;  // Of `fresh`.
    Entries fresh;
    Entries taken;
  };
  struct Pile {
    LogPosition oldest = 0;
    std::vector<Entry> entries;
  };

  static LeafId pile_of(LeafId id) { return id - id % kLeavesInPile; }
  static Entries::const_iterator lower_bound(const Entries& entries, LeafId id, std::string_view position);
  void set_oldest(Leaf& leaf, std::optional<LogPosition> oldest);
  Leaf& leaf_to_fill(LeafId id, LogPosition logged_at);
  // Returns the record that it has replaced among the fresh.
  Record insert(Leaf& leaf, const Entry& entry);

  RecordTable newest_;
  LeafMap<Leaf> leaves_;
  LeafMap<Pile> piles_;                               // By their first leaves.
  absl::btree_multiset<LogPosition> oldest_of_each_;  // Leaf and pile.
  size_t piled_ = 0;
  LeafId sweep_ = 0;
  // While the sweep is within a leaf.
  std::string sweep_key_;
  std::string last_on_entering_;  // Or it would chase ascending keys for ever, and the log never be freed.
  LogPosition entered_at_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gyre
