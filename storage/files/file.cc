#include "storage/files/file.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

namespace gyre {
namespace {

void check(const Path& path, std::string_view action, std::error_code error) {
  if (error) fail(path, fmt::format("cannot {}: {}", action, error.message()));
}

// Makes a system call, again if a signal interrupts it.
auto call(const Path& path, std::string_view action, auto system_call) {
  for (;;) {
    const auto result = system_call();
    if (result >= 0) return result;
    if (errno != EINTR) check(path, action, {errno, std::generic_category()});
  }
}

int open_flags(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY;
  return mode == File::Mode::create ? O_RDWR | O_CREAT : O_RDWR;
}

Path parent_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

void rename_unsynced(const Path& from, const Path& to) {
  call(from, "rename", [&] { return ::rename(from.c_str(), to.c_str()); });
}

}  // namespace

void fail(const Path& path, std::string_view problem) {
  throw StorageError(fmt::format("{}: {}", path.string(), problem));
}

void fail_as_damaged(const Path& path, std::string_view problem) {
  throw DamageError(fmt::format("{}: {}", path.string(), problem));
}

void expect_format(const Path& path, uint32_t found, uint32_t known) {
  if (found == known) return;
  fail(path, fmt::format("has format {}, but this Gyre reads format {}: {}", found, known,
                         found > known ? "a newer Gyre wrote it" : "an older Gyre wrote it"));
}

File::File(Path path, Mode mode)
    : path_(std::move(path)),
      descriptor_(
          call(path_, "open", [&] { return ::open(path_.c_str(), open_flags(mode) | O_CLOEXEC, 0600); })) {}

File::~File() { ::close(descriptor_); }

bool File::try_lock() {
  bool taken = false;
  call(path_, "lock", [&] {
    taken = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    return taken || errno == EWOULDBLOCK ? 0 : -1;
  });
  return taken;
}

uint64_t File::size() const {
  return call(path_, "seek", [&] { return ::lseek(descriptor_, 0, SEEK_END); });
}

uint64_t File::first_hole() const {
  return call(path_, "seek", [&] { return ::lseek(descriptor_, 0, SEEK_HOLE); });
}

void File::read(uint64_t offset, size_t bytes, std::string& into) const {
  into.resize(bytes);
  for (size_t done = 0; done < bytes;) {
    const size_t got = call(path_, "read", [&] {
      return ::pread(descriptor_, into.data() + done, bytes - done, static_cast<off_t>(offset + done));
    });
    if (got == 0) fail_as_damaged(path_, "is truncated");
    done += got;
  }
}

void File::write(uint64_t offset, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    done += call(path_, "write", [&] {
      return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                      static_cast<off_t>(offset + done));
    });
  }
}

void File::resize(uint64_t bytes) {
  call(path_, "resize", [&] { return ::ftruncate(descriptor_, static_cast<off_t>(bytes)); });
}

void File::sync() {
  call(path_, "sync", [&] { return ::fdatasync(descriptor_); });
}

void File::rename(Path to) {
  rename_unsynced(path_, to);
  path_ = std::move(to);
  sync_directory(parent_of(path_));
}

bool path_exists(const Path& path) {
  std::error_code error;
  const bool found = std::filesystem::exists(path, error);
  check(path, "look up", error);
  return found;
}

std::vector<Path> list_directory(const Path& directory) {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  check(directory, "list", error);
  return paths;
}

uint64_t room_in(const Path& directory) {
  std::error_code error;
  const uint64_t room = std::filesystem::space(directory, error).available;
  check(directory, "measure", error);
  return room;
}

void sync_directory(const Path& directory) { File(directory, File::Mode::read).sync(); }

void make_directory(const Path& directory) {
  if (path_exists(directory)) return;
  make_directory(parent_of(directory));
  std::error_code error;
  std::filesystem::create_directory(directory, error);
  check(directory, "create", error);
  sync_directory(parent_of(directory));
}

void rename_path(const Path& from, const Path& to) {
  rename_unsynced(from, to);
  sync_directory(parent_of(to));
}

void remove_file(const Path& path) {
  std::error_code error;
  std::filesystem::remove(path, error);
  check(path, "remove", error);
}

}  // namespace gyre
