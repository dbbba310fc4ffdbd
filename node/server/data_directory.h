// A peer's directory:
//
//     lock            held by the one process that uses it
//     store/          the log and the map of the present identity
//     former          the last cluster state of an identity that has ended
//     set-aside-ID/   the store of an identity that the cluster went on without
#pragma once

#include <filesystem>

#include "node/host.h"
#include "storage/files/file.h"

namespace gyre {

class DataDirectory {
 public:
  // Makes it if it is missing. Throws StorageError if another process has it.
  explicit DataDirectory(std::filesystem::path path);

  std::filesystem::path store() const { return path_ / "store"; }
  // Null if no identity has ended here.
  SharedState former_state() const;
  // The store must be closed. Returns where it was set aside, or an empty path if it had nothing to keep.
  std::filesystem::path retire(PeerId id, Ending ending, const SharedState& last);

 private:
  std::filesystem::path path_;
  File lock_;
};

}  // namespace gyre
