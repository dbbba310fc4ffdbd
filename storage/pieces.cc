#include "storage/pieces.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gyre {

void Pieces::follow(std::string_view key, const Digest& change, const Digest& of_leaf) {
  const LeafId leaf = leaf_at(key);
  if (!has(leaf)) {
    if (!is_too_large(of_leaf)) return;
    leaves_.insert(leaf);
    by_begin_[*grown_.insert(leaf_start(leaf)).first] = of_leaf;
    return;
  }
  const auto piece = std::prev(by_begin_.upper_bound(key));
  piece->second += change;
  if (is_too_large(piece->second)) grown_.insert(piece->first);
  if (of_leaf.entries == 0) {
    leaves_.erase(leaf);
    by_begin_.erase(by_begin_.find(leaf_start(leaf)), by_begin_.lower_bound(leaf_start(leaf + 1)));
  } else if (piece->second == Digest() && piece->first != leaf_start(leaf)) {
    by_begin_.erase(piece);
  }
}

Pieces::Piece Pieces::at(std::string_view position) const {
  const auto next = by_begin_.upper_bound(position);
  const std::string leaf_end = leaf_start(leaf_at(position) + 1);
  return {{std::prev(next)->first, next != by_begin_.end() ? std::min(next->first, leaf_end) : leaf_end},
          std::prev(next)->second};
}

std::vector<std::string_view> Pieces::borders_in(const KeyRange& range) const {
  std::vector<std::string_view> borders;
  for (auto piece = by_begin_.upper_bound(range.begin); piece != by_begin_.end() && piece->first < range.end;
       ++piece)
    borders.emplace_back(piece->first);
  return borders;
}

std::optional<Pieces::Piece> Pieces::next_too_large() {
  for (; !grown_.empty(); grown_.erase(grown_.begin())) {
    const auto piece = by_begin_.find(*grown_.begin());
    if (piece != by_begin_.end() && is_too_large(piece->second)) return at(piece->first);
  }
  return std::nullopt;
}

void Pieces::cut(const Piece& front) {
  Digest rest = std::exchange(by_begin_.at(front.range.begin), front.digest);
  by_begin_[*grown_.insert(front.range.end).first] = rest -= front.digest;
}

}  // namespace gyre
