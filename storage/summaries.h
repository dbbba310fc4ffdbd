// What is known of the records without reading them. The unit is the piece: a leaf, or a stretch of one that
// has grown large, as a range table's or one key's may without bound. Summaries follow every change. The
// store cuts pieces as they grow and joins them as they shrink, so that no work has to read much at once.
// The size of a piece doubles as the data grows, so that there is a bounded number besides one for each leaf.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <absl/container/btree_map.h>

#include "base/time.h"
#include "storage/digest.h"
#include "storage/leaves.h"

namespace gyre {

struct Summary {
  Digest digest;
  WallTime first_expiry = kNeverExpires;  // Nothing expires sooner.

  void add(RecordView record) {
    digest += Digest::of(record);
    first_expiry = std::min(first_expiry, record.expires());
  }
};

struct Piece {
  KeyRange range;
  Summary summary;
};

class Summaries {
 public:
  // Is given where a piece begins.
  using Test = std::function<bool(std::string_view, const Summary&)>;

  // Here and among the stored ones, where the trees are half full.
  static constexpr size_t kBytesForEachPiece = 256;

  Summaries(size_t least_piece_bytes, size_t most_pieces)
      : piece_bytes_(least_piece_bytes), most_pieces_(most_pieces) {}
  Summaries(const Summaries&) = delete;
  Summaries& operator=(const Summaries&) = delete;

  // Every position has one. A leaf that holds nothing is an empty piece.
  Piece at(std::string_view position) const;
  // Tries in order the pieces that overlap the range and hold anything.
  std::optional<Piece> first(const KeyRange& range, const Test& test) const;
  // Of the pieces that begin in the range.
  Digest sum(const KeyRange& range) const;
  const std::map<TableId, Digest>& tables() const { return tables_; }
  // Of the users' tables.
  const Digest& total() const { return total_; }
  bool anything_expires() const { return expiring_pieces_ > 0; }
  size_t piece_bytes() const { return piece_bytes_; }
  size_t pieces() const { return pieces_.size(); }

  void restore(std::string_view begin, const Summary& summary);
  // Either may be nothing.
  void replace(std::optional<RecordView> before, std::optional<RecordView> after);
  void set_first_expiry(std::string_view position, WallTime time);
  // The leaf must be empty.
  void forget(LeafId leaf);

  // A large piece is cut at leisure, and an oversized one before it is used. The leaves of a hashed table all
  // become large at once, and that slack spreads the work.
  bool is_large(const Digest& digest) const { return digest.bytes > 2 * piece_bytes_ && digest.entries > 1; }
  bool is_oversized(const Digest& digest) const {
    return digest.bytes > 4 * piece_bytes_ && is_large(digest);
  }
  std::optional<Piece> next_large();
  // Makes `front` a piece of its own. `by_salt` is its too, and is needed just if `follows_salts`.
  void cut(const Piece& front, std::unique_ptr<DigestsBySalt> by_salt);
  // If a piece begins there, it will not be joined to the one before. Returns whether one does.
  bool keep(std::string_view border);
  // Those that were not kept since the last call.
  void release_unused_borders() { ++releases_; }
  // Joins the piece to either neighbour that is small together with it, and returns the result.
  Piece join_around(std::string_view position);
  // Goes once through the borders within leaves whenever pieces have become larger.
  std::optional<std::string> next_border_to_review();

  // Digests by salt are followed for the pieces that have been given them, for as long as they are used.
  bool follows_salts() const { return follows_salts_; }
  const DigestsBySalt* use_salts(std::string_view position);
  void follow_salts(std::string_view position, std::unique_ptr<DigestsBySalt> by_salt);
  // Those that were not used since the last call.
  void forget_unused_salts();

 private:
  struct Held {
    Summary summary;
    std::unique_ptr<DigestsBySalt> by_salt;
    bool salts_used = false;
    uint32_t kept_until = 0;  // A count of `releases_`.
  };
  using Map = absl::btree_map<std::string, Held, std::less<>>;

  Piece piece_of(Map::const_iterator held) const;
  Map::iterator hold(std::string_view position);
  Map::iterator insert(std::string_view begin, Held held);
  void add(Map::iterator piece, const Digest& change);
  void keep_pieces_few();
  void set_first_expiry(Summary& summary, WallTime time);
  Map::iterator join_to_previous(Map::iterator piece);

  size_t piece_bytes_;
  size_t most_pieces_;
  uint64_t bytes_ = 0;
  uint64_t salted_bytes_ = 0;  // As of the last look.
  std::optional<std::string> reviewed_to_;
  Map pieces_;                            // By where they begin. A leaf that has any has one at its start.
  Map::iterator recent_ = pieces_.end();  // Changes come a leaf at a time.
  std::set<std::string> grown_;
  std::map<TableId, Digest> tables_;
  Digest total_;
  size_t expiring_pieces_ = 0;
  uint32_t releases_ = 0;
  bool follows_salts_ = false;
};

}  // namespace gyre
