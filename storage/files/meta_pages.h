#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "storage/files/file.h"

namespace gyre::lmdb {

// Takes back commits that failed. A commit ends by writing one of the file's first two pages, and if that
// fails, the disk may have the new page while the cache has the old. The next commit would then write over
// pages that the disk's copy points to.
class MetaPages {
 public:
  MetaPages(const Path& path, size_t page_bytes);

  // Call it before a transaction writes anything. The file is then durably as of the last `committed`.
  void prepare();
  void committed() { in_doubt_ = false; }

 private:
  void save();

  File file_;
  size_t page_bytes_;
  std::array<std::string, 2> saved_;
  bool in_doubt_ = true;  // The last process may have ended just after a failure.
};

}  // namespace gyre::lmdb
