// One file of the commit log. Its size is fixed when it is begun, and batches follow its header with no gaps:
//
//     header: "gyre-log" | format (4) | size of the file (4) | start position (8) | salt (8) | checksum (8)
//     batch:  checksum (8) | salt (8) | offset in the file (4) | length of the rest (4) | records
//     record: length (4) | bytes
//
// After the last batch lie zeros, or whatever the file held in an earlier life. Each life draws a new salt,
// and a batch counts only if it bears that salt and its own offset. So neither old batches nor values that
// imitate one are ever taken for part of the log.
//
// Salt and offset are a batch's mark. Once a batch is synced, the next one's mark is written ahead, and
// confirms it: a bad batch with a mark beyond it is damaged, and one with none is torn. A confirmation needs
// no sync of its own, since it is true whenever it reaches the disk. The header's layout holds for every
// format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/disk.h"
#include "storage/files/file.h"

namespace gyre {

// How far a batch advances the log's position.
uint64_t logged_bytes(std::span<const Record> batch);

class SegmentWriter {
 public:
  // The size of the smallest segment that holds `batch`.
  static size_t size_for(std::span<const Record> batch);

  // Durably begins an empty segment in the file, which may be missing or may hold anything.
  SegmentWriter(const Path& path, LogPosition start, size_t size);

  void rename(const Path& to) { file_.rename(to); }
  bool fits(std::span<const Record> batch) const;
  // Writes a batch that fits, and syncs it. After a failure, the next goes in the same place.
  void append(std::span<const Record> batch);
  void sync_confirmation() { file_.sync(); }

 private:
  void allocate_beyond(size_t offset);

  File file_;
  size_t size_;
  uint64_t salt_;
  size_t offset_;     // Where the next batch goes.
  size_t allocated_;  // The file has no holes before this.
  std::string buffer_;
};

class SegmentReader {
 public:
  // Fails unless the file is the whole segment that begins at `start`.
  SegmentReader(const Path& path, LogPosition start);

  // The next batch, or nothing at the end. A torn last batch is the end; a confirmed one that is bad fails.
  std::optional<std::vector<Record>> next();
  // Makes the batches that were read durable. The last may be in the page cache only, if its writer was
  // killed or its sync failed.
  void confirm();

 private:
  // Valid until the next call.
  std::string_view read(size_t offset, size_t bytes);
  std::optional<std::string_view> intact_batch();
  bool later_mark_exists();
  [[noreturn]] void fail_at_batch() const;

  File file_;
  size_t size_;
  uint64_t salt_ = 0;
  size_t offset_;  // Where the next batch is.
  std::optional<size_t> last_offset_;
  std::string window_;
  size_t window_offset_ = 0;
};

}  // namespace gyre
