#include "tests/storage/interposer.h"

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <string>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

namespace gyre {
namespace {

using Path = std::filesystem::path;

std::atomic<Interposer*> active = nullptr;

// The definition that ours hides.
template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

struct SystemCalls {
  static std::shared_ptr<Inode> followed(int result, const struct stat& status) {
    if (result != 0 || active == nullptr) return nullptr;
    const auto found = active.load()->inodes_.find({status.st_dev, status.st_ino});
    return found == active.load()->inodes_.end() ? nullptr : found->second;
  }

  static std::shared_ptr<Inode> followed(int descriptor) {
    struct stat status{};
    return followed(fstat(descriptor, &status), status);
  }

  static std::shared_ptr<Inode> followed(const Path& path) {
    struct stat status{};
    return followed(stat(path.c_str(), &status), status);
  }

  static void follow(const Path& path, const std::shared_ptr<Inode>& inode) {
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) active.load()->inodes_[{status.st_dev, status.st_ino}] = inode;
  }

  static Fault begin_call() {
    active.load()->before_call();
    return active.load()->fault;
  }

  // The error that a call which needs room gets, or zero.
  static int refusal(Fault fault) {
    if (fault == Fault::full) return ENOSPC;
    return fault == Fault::killing ? EIO : 0;
  }

  static int create(const Path& path, bool is_directory, const std::function<int()>& call) {
    const auto parent = followed(path.parent_path());
    if (!parent || followed(path)) return call();
    if (const int error = refusal(begin_call())) return fail_with(error);
    const int result = call();
    const auto inode = std::make_shared<Inode>(Inode{.is_directory = is_directory});
    follow(path, inode);
    parent->directory.change({{path.filename(), inode}});
    return result;
  }

  static int rename(const Path& from, const Path& to) {
    const auto inode = followed(from);
    if (inode && from != to) {
      if (const int error = refusal(begin_call())) return fail_with(error);
      followed(to.parent_path())->directory.change({{from.filename(), nullptr}, {to.filename(), inode}});
      forget(to);
    }
    return real<int(const char*, const char*)>("rename")(from.c_str(), to.c_str());
  }

  static int remove(const Path& path) {
    if (followed(path)) {
      if (begin_call() == Fault::killing) return fail_with(EIO);
      followed(path.parent_path())->directory.change({{path.filename(), nullptr}});
      forget(path);
    }
    return real<int(const char*)>("remove")(path.c_str());
  }

  // The file's number may be given to any other.
  static void forget(const Path& path) { follow(path, nullptr); }

  static int resize(int descriptor, off_t size) {
    if (const auto inode = followed(descriptor)) {
      if (const int error = refusal(begin_call())) return fail_with(error);
      inode->file.resize(size);
    }
    return real<int(int, off_t)>("ftruncate")(descriptor, size);
  }

  static ssize_t write(int descriptor, std::string_view bytes, off_t offset) {
    const auto pwrite = [&] {
      return real<ssize_t(int, const void*, size_t, off_t)>("pwrite")(descriptor, bytes.data(), bytes.size(),
                                                                      offset);
    };
    const auto inode = followed(descriptor);
    if (!inode) return pwrite();

    Interposer& self = *active;
    const Fault fault = begin_call();
    if (fault == Fault::full && bytes.size() > 2 * kSectorBytes && !self.cut_short_) {
      self.cut_short_ = true;
      bytes = bytes.substr(0, bytes.size() / 2);
    } else if (const int error = refusal(fault)) {
      return fail_with(error);
    }
    const bool through = (fcntl(descriptor, F_GETFL) & O_DSYNC) != 0;
    const bool fails = through && fault == Fault::syncs;
    inode->file.write(offset, bytes, through && !fails && self.ignored != Sync::write_through);
    const ssize_t written = pwrite();
    if (!fails) return written;
    inode->file.abandon_writes();
    return fail_with(EIO);
  }

  static ssize_t write_gathered(int descriptor, const iovec* pieces, int count) {
    if (!followed(descriptor))
      return real<ssize_t(int, const iovec*, int)>("writev")(descriptor, pieces, count);
    std::string bytes;
    for (int i = 0; i < count; ++i)
      bytes.append(static_cast<const char*>(pieces[i].iov_base), pieces[i].iov_len);
    const ssize_t written = write(descriptor, bytes, lseek(descriptor, 0, SEEK_CUR));
    if (written > 0) lseek(descriptor, written, SEEK_CUR);
    return written;
  }

  static int sync(int descriptor) {
    const auto inode = followed(descriptor);
    if (!inode) return 0;
    const Fault fault = begin_call();
    if (fault == Fault::syncs) inode->file.abandon_writes();
    if (fault == Fault::syncs || fault == Fault::killing) return fail_with(EIO);

    const Path path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    const Sync of_file = path.extension() == ".mdb" ? Sync::of_map : Sync::of_log;
    if (active.load()->ignored == (inode->is_directory ? Sync::of_directory : of_file)) return 0;
    inode->file.sync();
    inode->directory.sync();
    return 0;
  }
};

Interposer::Interposer(const Path& directory) {
  active = this;
  SystemCalls::follow(directory, root_);
}

Interposer::~Interposer() { active = nullptr; }

// They get their names as labels, since the C library's headers differ in how they declare them.
int interposed_open(const char* path, int flags, ...) asm("open");
int interposed_mkdir(const char* path, mode_t mode) asm("mkdir");
int interposed_rename(const char* from, const char* to) asm("rename");
int interposed_remove(const char* path) asm("remove");
int interposed_ftruncate(int descriptor, off_t size) asm("ftruncate");
ssize_t interposed_pwrite(int descriptor, const char* bytes, size_t size, off_t offset) asm("pwrite");
ssize_t interposed_writev(int descriptor, const iovec* pieces, int count) asm("writev");
int interposed_fdatasync(int descriptor) asm("fdatasync");
int interposed_fsync(int descriptor) asm("fsync");

int interposed_open(const char* path, int flags, ...) {
  const auto open = real<int(const char*, int, ...)>("open");
  if ((flags & O_CREAT) == 0) return open(path, flags);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return SystemCalls::create(path, false, [&] { return open(path, flags, mode); });
}

int interposed_mkdir(const char* path, mode_t mode) {
  return SystemCalls::create(path, true, [&] { return real<int(const char*, mode_t)>("mkdir")(path, mode); });
}

int interposed_rename(const char* from, const char* to) { return SystemCalls::rename(from, to); }
int interposed_remove(const char* path) { return SystemCalls::remove(path); }
int interposed_ftruncate(int descriptor, off_t size) { return SystemCalls::resize(descriptor, size); }

ssize_t interposed_pwrite(int descriptor, const char* bytes, size_t size, off_t offset) {
  return SystemCalls::write(descriptor, {bytes, size}, offset);
}

ssize_t interposed_writev(int descriptor, const iovec* pieces, int count) {
  return SystemCalls::write_gathered(descriptor, pieces, count);
}

int interposed_fdatasync(int descriptor) { return SystemCalls::sync(descriptor); }
int interposed_fsync(int descriptor) { return SystemCalls::sync(descriptor); }

}  // namespace gyre
