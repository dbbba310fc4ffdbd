#include "storage/files/meta_pages.h"

namespace gyre::lmdb {
namespace {

// All that a meta page says is in its first sector, which a disk writes whole or not at all.
constexpr size_t kSectorBytes = 512;

}  // namespace

MetaPages::MetaPages(const Path& path, size_t page_bytes)
    : file_(path, File::Mode::write), page_bytes_(page_bytes) {
  // A killed process may have left its last commit in the page cache, and the log is released on its word.
  file_.sync();
  save();
}

void MetaPages::prepare() {
  if (in_doubt_) {
    for (size_t page = 0; page < saved_.size(); ++page) file_.write(page * page_bytes_, saved_[page]);
    file_.sync();
  } else {
    save();
  }
  in_doubt_ = true;
}

void MetaPages::save() {
  for (size_t page = 0; page < saved_.size(); ++page)
    file_.read(page * page_bytes_, kSectorBytes, saved_[page]);
}

}  // namespace gyre::lmdb
