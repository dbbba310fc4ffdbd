// What a disk would hold if the power failed now. It follows the changes to one directory tree, and keeps
// apart what was synced and what was not. Of the latter, any sectors, sizes and names may survive, in any
// mix.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace gyre {

inline constexpr size_t kSectorBytes = 512;

// Relative paths, with the bytes of each file and nothing for a directory.
using Image = std::map<std::filesystem::path, std::optional<std::string>>;

Image read_image(const std::filesystem::path& directory);
// Replaces the directory.
void write_image(const std::filesystem::path& directory, const Image& image);

class VolatileFile {
 public:
  // With `through`, as under O_DSYNC, the sectors that it touches are synced.
  void write(uint64_t offset, std::string_view bytes, bool through = false);
  void resize(uint64_t size);
  void sync();
  // As Linux does after a failed sync: the sectors stay in the cache, and no later sync writes them.
  void abandon_writes();
  std::string after_power_loss(Random& random, double survival) const;

 private:
  struct Change {
    uint64_t offset;
    std::optional<std::string> sector;  // Without one, `offset` is the new size.
    bool abandoned = false;

    void apply(std::string& to) const;
  };

  void settle(const Change& change);

  std::string cached_;
  std::string synced_;
  std::vector<Change> unsynced_;
};

struct Inode;

class VolatileDirectory {
 public:
  // Names that change as one. Null removes a name.
  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  void change(const Names& names) { unsynced_.push_back(names); }
  void sync();
  Image after_power_loss(Random& random, double survival) const;

 private:
  Names synced_;
  std::vector<Names> unsynced_;
};

struct Inode {
  bool is_directory = false;
  VolatileFile file;
  VolatileDirectory directory;
};

}  // namespace gyre
