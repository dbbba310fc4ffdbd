// The commit log: a directory of segments, each named for the position at which it starts.
//
// The newest ends in `.open`, and the others in `.closed`. A segment is closed only once its successor is
// durable, so the loss of any segment shows, even of the newest. A process never appends to a segment that
// it did not begin: a torn batch stays where it is, beyond the position at which the next segment starts.
//
// Segments that are no longer needed are written over, because a sync is cheapest where the blocks exist.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/disk.h"
#include "storage/files/file.h"
#include "storage/files/segment.h"

namespace gyre {

// `replay` comes first. After it, one thread may append while another releases.
class CommitLog {
 public:
  using Visit = std::function<void(LogPosition, std::span<const Record>)>;

  // Durably makes an empty log in a directory that is empty, or holds an unfinished attempt at this.
  static void create(const Path& directory);

  CommitLog(Path directory, size_t segment_bytes, size_t spare_segments);
  ~CommitLog();

  // Visits the batches from `needed_from` on. Fails if the log ends before `synced_to`.
  void replay(LogPosition needed_from, LogPosition synced_to, const Visit& visit);
  // Returns once the batch is synced. After a failure, the next call must bring the same batch.
  void append(std::span<const Record> batch);
  // Gives up the log before `needed_from`, which no replay will ask for again. It never fails: a file that
  // cannot be removed is left to the next call.
  void release(LogPosition needed_from);

  // Where the synced batches end. Any thread may ask.
  LogPosition end() const { return end_; }

 private:
  struct Closed {
    LogPosition start;
    LogPosition end;
  };

  void find_segments();
  void prepare_segment(size_t size);
  void install_segment();
  Path take_spare();

  const Path directory_;
  const size_t segment_bytes_;
  const size_t spare_segments_;

  LogPosition open_start_ = 0;
  std::optional<SegmentWriter> writer_;  // Nothing until this process appends.
  std::optional<Path> incoming_;         // The file taken for the next segment, until that is installed.
  std::atomic<LogPosition> end_ = 0;
  std::vector<Path> surplus_;  // To be removed.

  std::mutex mutex_;           // Guards the two below, and is never held during a system call.
  std::deque<Closed> closed_;  // Still needed, oldest first.
  std::vector<Path> spares_;
};

}  // namespace gyre
