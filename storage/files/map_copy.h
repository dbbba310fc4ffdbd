// A data file is written anew, in the order of its keys and so without free pages. That is done in steps
// between checkpoints, which also bring what has been copied up to date. So no reader is kept open, which
// would make the original grow.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "storage/files/map_file.h"

namespace gyre {

// Only damage to the original is thrown as a DamageError.
class MapCopy {
 public:
  MapCopy(const Path& path, size_t map_bytes);

  // Copies about so many more bytes, and syncs them. Returns whether it now has all that the original has.
  bool extend(const MapFile& original, size_t bytes);
  // For each write to the original.
  void follow(std::span<const Record> records, LogMarks marks);
  double progress() const { return progress_; }

 private:
  std::optional<MapFile> file_;
  std::string next_;  // It has the keys before this.
  double progress_ = 0;
};

}  // namespace gyre
