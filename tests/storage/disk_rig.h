#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/scratch_directory.h"
#include "storage/files/file_disk.h"

namespace gyre {

using Path = std::filesystem::path;
using Batch = std::vector<Record>;

// A record of exactly `bytes` bytes, which differs with `number`.
Record numbered(uint64_t number, size_t bytes = 100);

// Where scratch directories go: in memory if possible, since these tests make files by the thousand.
Path scratch_parent();

std::string read_file(const Path& path);
void write_file(const Path& path, std::string_view bytes);
// Changes a file where it lies.
void overwrite(const Path& path, size_t offset, std::string_view bytes);
void flip_byte(const Path& path, size_t offset);

// A file disk in a scratch directory, with the test's thread as the core.
class DiskRig {
 public:
  struct Logged {
    LogPosition position;
    std::vector<std::string> records;

    bool operator==(const Logged&) const = default;
  };
  using Log = std::vector<Logged>;

  explicit DiskRig(size_t segment_bytes = 4 * kKiB);

  Disk& disk() { return *disk_; }
  const Path& directory() const { return directory_; }
  // Oldest first.
  std::vector<Path> segments() const;
  // Every batch since the last checkpoint's `needed_from`.
  const Log& needed() const { return needed_; }
  LogPosition end() const { return end_; }

  void close() { disk_.reset(); }
  // Returns what the disk replays.
  Log reopen();
  // The damage that keeps the disk from reopening, or nothing.
  std::string refusal();
  // The same for any other error.
  std::string obstacle();

  // These wait for `done`.
  Disk::Failure append(const Batch& batch);
  Disk::Failure checkpoint(const Batch& records, LogPosition needed_from = 0);
  // One step. Returns whether the compaction has ended, with `failure` or without.
  bool compact_some(Disk::Failure& failure, uint64_t least_bytes = 0);

  // These leave it to `run_task`.
  void start_append(const Batch& batch);
  void start_checkpoint(const Batch& records, LogPosition needed_from);
  // Waits for a task that the disk has posted.
  void await_task();
  void run_task();

  FileDiskOptions options;

 private:
  ScratchDirectory scratch_{scratch_parent()};
  Path directory_ = scratch_.path() / "peer";
  Log needed_;
  LogPosition end_ = 0;
  Disk::Failure failure_;  // Of the last work that ended.

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  std::unique_ptr<Disk> disk_;
};

}  // namespace gyre
