// Every system call on files that Gyre's storage makes, apart from LMDB's own.
// Each failure is a StorageError that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "storage/disk.h"

namespace gyre {

using Path = std::filesystem::path;

// Throws the StorageError "PATH: PROBLEM".
[[noreturn]] void fail(const Path& path, std::string_view problem);
// The same as a DamageError: only for a file that was read, or found missing, and is not as it was left.
[[noreturn]] void fail_as_damaged(const Path& path, std::string_view problem);
// Fails unless the file's format, which is known to be undamaged, is the one that this build writes.
void expect_format(const Path& path, uint32_t found, uint32_t known);

// For work that nothing depends on. Returns whether it succeeded.
bool attempt(const auto& work) {
  try {
    work();
    return true;
  } catch (const StorageError&) {
    return false;
  }
}

class File {
 public:
  enum class Mode { read, write, create };  // `create` keeps what a file already holds.

  File(Path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const Path& path() const { return path_; }
  uint64_t size() const;
  // How much of the file, from its start, has blocks on the disk.
  uint64_t first_hole() const;
  // A file that ends before `offset + bytes` is damaged.
  void read(uint64_t offset, size_t bytes, std::string& into) const;

  // Takes a lock that lasts as long as this object, unless another has it.
  bool try_lock();

  // Neither is durable before `sync`. After a failed sync the kernel may take the pages for clean, so only
  // writing them again makes the next sync mean anything.
  void write(uint64_t offset, std::string_view bytes);
  void resize(uint64_t bytes);
  void sync();
  // As `rename_path`. It may be repeated after a failure.
  void rename(Path to);

 private:
  Path path_;
  int descriptor_;
};

bool path_exists(const Path& path);
std::vector<Path> list_directory(const Path& directory);
// The free bytes of its file system.
uint64_t room_in(const Path& directory);
void sync_directory(const Path& directory);

// Durably makes the directory and its parents, where they are missing.
void make_directory(const Path& directory);
// Atomic and durable. Both paths are in one directory, and a file at `to` is replaced.
void rename_path(const Path& from, const Path& to);
// The file may be missing already, and may be back after a power cut.
void remove_file(const Path& path);

}  // namespace gyre
