// A peer's directory:
//
//     lock            held by the one process that uses it
//     store/          the log and the map of the present identity
//     former          the id and the members that it last had, for when the store is gone
//     set-aside-ID/   the store of an identity that has ended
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
  // Its state is null if no peer has had a cluster here, or if the note of that is damaged.
  Identity former() const;
  void remember(PeerId id, const SharedState& state);
  // The store must be closed, and `former` up to date: with neither, the next start would found a cluster.
  // Returns where the store went.
  std::filesystem::path set_store_aside();

 private:
  std::filesystem::path path_;
  File lock_;
};

}  // namespace gyre
