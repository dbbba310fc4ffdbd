// Finds repeated keys in constant memory, by their 128-bit hashes.
//
// The latest are held in memory, and the rest in a hash table in a temporary file, which takes them in
// batches. A Bloom filter spares new keys the look into that file, up to some millions of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace gyre {
class File;
}

namespace gyre::cli {

class SeenKeys {
 public:
  explicit SeenKeys(size_t most_in_memory = 100'000);
  ~SeenKeys();

  // Returns the line with which the key was first added, if it was.
  std::optional<uint64_t> add(std::string_view key, uint64_t line);

 private:
  using Hash = std::pair<uint64_t, uint64_t>;
  struct Mark;
  struct Bucket;

  std::optional<uint64_t> find_in_file(Hash hash);
  void spill();
  void double_buckets();
  Bucket load(uint64_t index) const;
  void store(uint64_t index, const Bucket& bucket);

  size_t most_in_memory_;
  uint64_t seed_;
  boost::unordered_flat_map<Hash, uint64_t> latest_;
  std::vector<uint64_t> filter_;  // Of the keys in the file.
  std::unique_ptr<File> file_;
  uint64_t buckets_ = 1;  // A power of two.
  uint64_t in_file_ = 0;
};

}  // namespace gyre::cli
