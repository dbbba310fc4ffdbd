// The ring, cut at zero and at each token of a layout and of its move's target, with the replicas of each
// arc. It is the same for all hashed tables, and for all epochs until the ring changes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ring/replicas.h"
#include "ring/ring.h"

namespace gyre {

class Arcs {
 public:
  // They take megabytes in a large cluster, so a thread that has them already gets the same ones again.
  static std::shared_ptr<const Arcs> shared(const Ring& ring, const Ring& target,
                                            std::span<const PeerId> lost);

  Arcs(const Ring& ring, const Ring& target, std::span<const PeerId> lost);

  size_t size() const { return lasts_.size(); }
  size_t arc_at(Token token) const {
    size_t arc = shortcuts_[token >> shift_];
    while (lasts_[arc] < token) ++arc;
    return arc;
  }

  const Replicas& replicas(size_t arc) const { return replicas_[arc]; }
  Token first(size_t arc) const { return arc == 0 ? 0 : lasts_[arc - 1] + 1; }
  double width(size_t arc) const { return arc_width(first(arc) - 1, lasts_[arc]); }
  KeyRange range(size_t arc, TableId table) const;

  bool places_like(const Arcs& other) const {
    return this == &other || (lasts_ == other.lasts_ && replicas_ == other.replicas_);
  }

 private:
  Ring ring_;
  std::optional<Ring> target_;  // Unless it is the same.
  std::vector<PeerId> lost_;

  std::vector<Token> lasts_;
  std::vector<Replicas> replicas_;
  // For each value of a token's highest bits, the first arc that has such a token.
  std::vector<uint32_t> shortcuts_;
  int shift_ = 0;
};

}  // namespace gyre
