// All of one key's records lie in one leaf, which may so grow without bound. This keeps digests for the
// pieces of such leaves, so that nothing has to read one whole. They are only in memory: a large leaf starts
// as one piece, and the store cuts pieces off it a little at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/digest.h"
#include "storage/leaves.h"

namespace gyre {

class Pieces {
 public:
  struct Piece {
    KeyRange range;
    Digest digest;
  };

  explicit Pieces(size_t piece_bytes) : most_bytes_(2 * piece_bytes) {}

  // For each change to a key, with the digest that its leaf has afterwards.
  void follow(std::string_view key, const Digest& change, const Digest& of_leaf);
  bool has(LeafId leaf) const { return leaves_.contains(leaf); }
  // The position must lie in a leaf that it has.
  Piece at(std::string_view position) const;
  // Where pieces begin, strictly within a range of one leaf.
  std::vector<std::string_view> borders_in(const KeyRange& range) const;

  bool is_too_large(const Digest& digest) const { return digest.bytes > most_bytes_ && digest.entries > 1; }
  std::optional<Piece> next_too_large();
  // Makes `front` a piece of its own.
  void cut(const Piece& front);

 private:
  size_t most_bytes_;
  std::set<LeafId> leaves_;
  std::map<std::string, Digest, std::less<>> by_begin_;
  std::set<std::string> grown_;
};

}  // namespace gyre
