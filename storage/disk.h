// What the Store needs of a disk: a log of batches, and an ordered map that takes them in later.
// FileDisk is the real one, and the simulator has its own.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ring/key.h"
#include "storage/record.h"

namespace gyre {

// The files cannot be used. The peer must stop.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The files hold something other than what was written, so nothing in them can be trusted.
class DamageError : public StorageError {
 public:
  using StorageError::StorageError;
};

// Throws DamageError unless the record is intact.
RecordView verified(RecordView record);
// For records that are each intact, and together not what was written.
[[noreturn]] void throw_mismatch();

// The sum of the sizes of all records that were ever logged before some point.
using LogPosition = uint64_t;

// All calls come from the core's thread, and `done` runs there too, never within the call that was given it.
// One append and one checkpoint may be under way at a time, and their records stay alive until `done`.
// Work that failed, as on a full disk, may or may not show after a crash. The same call is then made again
// until it succeeds, and reads go on meanwhile.
class Disk {
 public:
  using Failure = std::optional<std::string>;
  using Done = std::function<void(const Failure&)>;

  virtual ~Disk() = default;

  // Visits each batch that the last checkpoint still needed, oldest first, with the position of its start.
  // Returns the log's end. It is called once, before any append or checkpoint.
  virtual LogPosition replay(const std::function<void(LogPosition, std::span<const Record>)>& visit) = 0;

  // False if it is worth waiting for more records than these. The core is then woken when that changes.
  virtual bool wants_batch(size_t /*records*/) { return true; }
  // Logs the batch and syncs it. After a crash it is there whole or not at all.
  virtual void append(std::span<const Record> batch, Done done) = 0;

  // Writes the records, which are sorted by key, into the map, all or none, and syncs it. A `dropped`
  // record erases its key. The log before `needed_from`, the start of a batch or the log's end, can then go.
  virtual void checkpoint(std::span<const Record> records, LogPosition needed_from, Done done) = 0;

  // These read the map as of the last checkpoint that succeeded and whose `done` has begun, and verify no
  // checksum. What `find` returns is valid until the next one's begins. `visit` returns false to stop, and
  // its argument lasts for that call.
  virtual std::optional<std::string_view> find(std::string_view key) = 0;
  virtual void find_each(std::span<const std::string_view> keys,
                         std::span<std::optional<std::string_view>> bodies) {
    for (size_t i = 0; i < keys.size(); ++i) bodies[i] = find(keys[i]);
  }
  virtual void scan(const KeyRange& range, const std::function<bool(RecordView)>& visit,
                    Direction direction) = 0;

  // What the map and the log take of the file system.
  virtual uint64_t file_bytes() const { return 0; }

  // Writes the map anew, without the space that erased records have left. Each call takes the place of a
  // checkpoint, also for the life of what `find` has returned. A crash or a failure loses only the work done.
  class Compactable {
   public:
    // The progress is nothing once the new map has replaced the old.
    using Stepped = std::function<void(const Failure&, std::optional<double> progress)>;

    // The first step fails at once unless there is room for `least_bytes`. A failure ends the compaction. The
    // last checkpoint must have succeeded.
    virtual void step(uint64_t least_bytes, Stepped done) = 0;
    virtual void abandon(Done done) = 0;

   protected:
    ~Compactable() = default;
  };
  // Null for a disk that wastes no space.
  virtual Compactable* compactable() { return nullptr; }
};

}  // namespace gyre
