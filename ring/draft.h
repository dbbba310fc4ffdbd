// A ring while it is being planned. It keeps every arc's lineup and every holder's load up to date, and can
// tell what an edit would do before it is made.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "ring/lineup.h"
#include "ring/ring.h"

namespace gyre {

// Part of the ring whose copy passes from one holder to another.
struct Transfer {
  std::optional<Seat> giver;  // Nobody, while the lineups are not yet full.
  Seat taker = 0;
  double width = 0;

  void apply_to(std::vector<double>& loads) const {
    if (giver) loads[*giver] -= width;
    loads[taker] += width;
  }
};

using Transfers = absl::InlinedVector<Transfer, kMaxReplicas + 1>;

class Draft {
 public:
  // The ring has at least one node. Some of its holders may have none yet.
  explicit Draft(const Ring& ring);

  size_t size() const { return arcs_.size(); }
  size_t before(size_t arc) const { return (arc == 0 ? size() : arc) - 1; }
  size_t after(size_t arc) const { return arc + 1 == size() ? 0 : arc + 1; }
  size_t arc_at(Token token) const;

  Token token(size_t arc) const { return arcs_[arc].token; }
  Seat holder(size_t arc) const { return arcs_[arc].lineup.front(); }
  double width(size_t arc) const { return arc_width(token(before(arc)), token(arc)); }
  // Who keeps the next arc in place of this arc's holder, unless the same holders keep both.
  std::optional<Seat> relief(size_t arc) const;

  // For each seat, the part of all keys of which it keeps a copy.
  const std::vector<double>& loads() const { return loads_; }
  size_t tokens_of(Seat seat) const { return token_counts_[seat]; }

  // Gives `seat` a token in the middle of an arc that is at least two tokens wide.
  void split(size_t arc, Seat seat);
  Transfers effect_of_split(size_t arc, Seat seat) const;

  // Drops an arc's token, which is not its holder's only one.
  void merge(size_t arc);
  Transfers effect_of_merge(size_t arc) const;

  // Moves an arc's token to another place between its neighbours.
  void slide(size_t arc, Token to);

  std::vector<VirtualNode> nodes(const std::vector<Holder>& holders) const;

 private:
  struct Arc {
    Token token = 0;
    Lineup lineup;
  };

  // Calls `visit(arc, lineup)` for each arc before `end` whose lineup changes if that of `end` is `next`.
  void ripple(size_t end, Lineup next, const auto& visit) const;
  // What follows if `width` at the start of `arc` gets this lineup.
  Transfers effect_of(size_t arc, double width, const Lineup& lineup) const;
  void mend_lineups_before(size_t arc);

  LineupRule rule_;
  std::vector<Arc> arcs_;  // Sorted by token.
  std::vector<double> loads_;
  std::vector<size_t> token_counts_;
};

}  // namespace gyre
