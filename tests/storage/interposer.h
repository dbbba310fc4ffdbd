// This program defines the system calls that change files, so Gyre's and LMDB's own come here. While an
// Interposer lives, those within its directory are followed by a volatile disk and can be made to fail.
//
// No sync reaches the real disk, whatever its directory: no test could tell, and they would take most of the
// time.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include <sys/types.h>

#include "base/random.h"
#include "tests/storage/volatile_disk.h"

namespace gyre {

enum class Fault {
  none,
  full,     // A write is cut short, and then all but syncs and removals fail with ENOSPC.
  syncs,    // Syncs fail with EIO.
  killing,  // Every call fails with EIO and changes nothing, as if the process were gone.
};

enum class Sync { none, of_log, of_map, of_directory, write_through };

// One at a time, with calls from one thread at a time.
class Interposer {
 public:
  // The directory is empty.
  explicit Interposer(const std::filesystem::path& directory);
  Interposer(const Interposer&) = delete;
  Interposer& operator=(const Interposer&) = delete;
  ~Interposer();

  Image after_power_loss(Random& random, double survival) const {
    return root_->directory.after_power_loss(random, survival);
  }

  std::function<void()> before_call = [] {};
  Fault fault = Fault::none;
  Sync ignored = Sync::none;  // It seems to succeed.

 private:
  friend struct SystemCalls;

  std::shared_ptr<Inode> root_ = std::make_shared<Inode>(Inode{.is_directory = true});
  std::map<std::pair<dev_t, ino_t>, std::shared_ptr<Inode>> inodes_;
  bool cut_short_ = false;
};

}  // namespace gyre
