#include "tests/storage/volatile_disk.h"

#include <algorithm>
#include <utility>

#include "tests/storage/disk_rig.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

void put_bytes(std::string& file, uint64_t offset, std::string_view bytes) {
  file.resize(std::max(file.size(), offset + bytes.size()));
  file.replace(offset, bytes.size(), bytes);
}

void put_names(VolatileDirectory::Names& directory, const VolatileDirectory::Names& names) {
  for (const auto& [name, inode] : names) directory[name] = inode;
}

}  // namespace

Image read_image(const Path& directory) {
  Image image;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
    image[entry.path().lexically_relative(directory)] =
        entry.is_directory() ? std::nullopt : std::optional(read_file(entry));
  }
  return image;
}

void write_image(const Path& directory, const Image& image) {
  fs::remove_all(directory);
  fs::create_directory(directory);
  for (const auto& [path, bytes] : image) {
    if (bytes) {
      write_file(directory / path, *bytes);
    } else {
      fs::create_directory(directory / path);
    }
  }
}

void VolatileFile::Change::apply(std::string& to) const {
  if (sector) {
    put_bytes(to, offset, *sector);
  } else {
    to.resize(offset);
  }
}

void VolatileFile::write(uint64_t offset, std::string_view bytes, bool through) {
  put_bytes(cached_, offset, bytes);
  for (uint64_t at = offset - offset % kSectorBytes; at < offset + bytes.size(); at += kSectorBytes) {
    Change change{at, cached_.substr(at, kSectorBytes)};
    if (through) {
      settle(change);
    } else {
      unsynced_.push_back(std::move(change));
    }
  }
}

void VolatileFile::resize(uint64_t size) {
  cached_.resize(size);
  unsynced_.push_back({size});
}

void VolatileFile::sync() {
  for (Change& change : std::exchange(unsynced_, {})) {
    if (change.abandoned) {
      unsynced_.push_back(std::move(change));
    } else {
      settle(change);
    }
  }
}

void VolatileFile::settle(const Change& change) {
  change.apply(synced_);
  if (!change.sector) return;
  std::erase_if(unsynced_,
                [&](const Change& older) { return older.sector && older.offset == change.offset; });
}

void VolatileFile::abandon_writes() {
  for (Change& change : unsynced_) change.abandoned = change.sector.has_value();
}

std::string VolatileFile::after_power_loss(Random& random, double survival) const {
  std::string bytes = synced_;
  for (const Change& change : unsynced_) {
    if (random.chance(survival)) change.apply(bytes);
  }
  return bytes;
}

void VolatileDirectory::sync() {
  for (const Names& names : std::exchange(unsynced_, {})) put_names(synced_, names);
}

Image VolatileDirectory::after_power_loss(Random& random, double survival) const {
  Names survivors = synced_;
  for (const Names& names : unsynced_) {
    if (random.chance(survival)) put_names(survivors, names);
  }
  Image image;
  for (const auto& [name, inode] : survivors) {
    if (!inode) continue;
    image[name] =
        inode->is_directory ? std::nullopt : std::optional(inode->file.after_power_loss(random, survival));
    for (auto& [path, bytes] : inode->directory.after_power_loss(random, survival))
      image[name / path] = std::move(bytes);
  }
  return image;
}

}  // namespace gyre
