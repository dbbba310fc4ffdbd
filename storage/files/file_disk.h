#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/time.h"
#include "storage/disk.h"

namespace gyre {

// Hands a task from any thread to the core's thread.
using PostToCore = std::function<void(std::function<void()>)>;

struct FileDiskOptions {
  // Beginning a segment costs three syncs, and the log is freed in whole ones. A larger batch gets its own.
  size_t segment_bytes = 16 * kMiB;
  // Kept for reuse while writes go on. Beyond them, new segments are first filled with zeros.
  size_t spare_segments = 8;
  // Address space for the data file, of which sanitizers leave little. A checkpoint that outgrows it fails,
  // and the next try takes twice as much.
  size_t map_bytes = size_t{256} << 30;
  // A compaction copies this much between two checkpoints, and gives up rather than leave less than that
  // free.
  size_t compaction_step_bytes = 8 * kMiB;
  uint64_t spare_bytes = 64 * kMiB;
  // Has the core flush within that time. Without it, no sync is put off.
  std::function<void(Duration)> wake_in;
};

// The commit log and LMDB in `directory`, which is made if it is missing. Appends and checkpoints each run
// on a thread of their own. If one meets damage, the task that it posts throws DamageError.
// Destroying the disk waits for work under way, and tasks that it has posted then do nothing.
std::unique_ptr<Disk> open_file_disk(const std::filesystem::path& directory, PostToCore post,
                                     const FileDiskOptions& options = {});

}  // namespace gyre
