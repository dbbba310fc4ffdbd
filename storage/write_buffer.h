// The records that are in the log and not yet in the disk's map.
//
// A checkpoint costs one page for each page that it touches, however many records land there. So the
// buffer is never emptied at once: a sweep goes round the key space and takes a slice at a time, always of
// the leaves that have waited longest. Those are twice as full as the average, and nothing is copied aside.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/container/btree_set.h>

#include "storage/disk.h"
#include "storage/leaves.h"
#include "storage/record.h"

namespace gyre {

class WriteBuffer {
 public:
  struct Slice {
    std::vector<LeafId> leaves;
    std::vector<Record> records;  // All that those leaves held, sorted.
  };

  // Includes what holding the records costs.
  size_t bytes() const { return bytes_; }

  const Record* find(std::string_view key) const;
  // Replaces any record with that key.
  void put(Record record, LogPosition logged_at);
  // The records of the first leaf that has any in `range`, in order.
  std::vector<RecordView> first_run(const KeyRange& range) const;

  // Takes the sweep's next leaves, until it has about this much. They stay readable until they are
  // released, and only one slice may be out.
  Slice take_slice(size_t records, size_t bytes);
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
    Entries fresh;
    Entries taken;
    LogPosition oldest = 0;  // Of `fresh`.
  };

  LeafMap<Leaf> leaves_;
  absl::btree_multiset<LogPosition> oldest_of_leaves_;
  LeafId sweep_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gyre
