#include "ring/draft.h"

#include <algorithm>

#include "base/assert.h"

namespace gyre {
namespace {

std::optional<Seat> only_in(const Lineup& lineup, const Lineup& other) {
  for (const Seat seat : lineup) {
    if (std::ranges::find(other, seat) == other.end()) return seat;
  }
  return std::nullopt;
}

}  // namespace

Draft::Draft(const Ring& ring)
    : rule_(ring), loads_(ring.holders.size()), token_counts_(ring.holders.size()) {
  const std::vector<Lineup> lineups = lineups_of(ring);
  for (size_t arc = 0; arc < lineups.size(); ++arc) arcs_.push_back({ring.nodes[arc].token, lineups[arc]});
  for (size_t arc = 0; arc < size(); ++arc) {
    ++token_counts_[holder(arc)];
    for (const Seat seat : lineups[arc]) loads_[seat] += width(arc);
  }
}

size_t Draft::arc_at(Token token) const {
  const auto found = std::ranges::lower_bound(arcs_, token, {}, &Arc::token);
  return found == arcs_.end() ? 0 : static_cast<size_t>(found - arcs_.begin());
}

std::optional<Seat> Draft::relief(size_t arc) const {
  return only_in(arcs_[after(arc)].lineup, arcs_[arc].lineup);
}

void Draft::ripple(size_t end, Lineup next, const auto& visit) const {
  size_t arc = end;
  do {
    arc = before(arc);
    next = rule_.led_by(holder(arc), next);
    if (next == arcs_[arc].lineup) return;
    visit(arc, next);
  } while (arc != end);
}

Transfers Draft::effect_of(size_t arc, double width, const Lineup& lineup) const {
  Transfers transfers;
  const auto note = [&](size_t changed, double changed_width, const Lineup& now) {
    const Lineup& was = arcs_[changed].lineup;
    if (const auto taker = only_in(now, was)) transfers.push_back({only_in(was, now), *taker, changed_width});
  };
  note(arc, width, lineup);
  ripple(arc, lineup, [&](size_t earlier, const Lineup& now) {
    note(earlier, this->width(earlier) - (earlier == arc ? width : 0), now);
  });
  return transfers;
}

void Draft::mend_lineups_before(size_t arc) {
  ripple(arc, arcs_[arc].lineup, [&](size_t earlier, const Lineup& now) { arcs_[earlier].lineup = now; });
}

Transfers Draft::effect_of_split(size_t arc, Seat seat) const {
  return effect_of(arc, width(arc) / 2, rule_.led_by(seat, arcs_[arc].lineup));
}

void Draft::split(size_t arc, Seat seat) {
  for (const Transfer& transfer : effect_of_split(arc, seat)) transfer.apply_to(loads_);
  const Token first = token(before(arc)) + 1;
  GYRE_ASSERT(first != token(arc));
  const Token middle = first + (token(arc) - first) / 2;
  const auto place = std::ranges::lower_bound(arcs_, middle, {}, &Arc::token);
  arcs_.insert(place, {middle, rule_.led_by(seat, arcs_[arc].lineup)});
  ++token_counts_[seat];
  mend_lineups_before(arc_at(middle));
}

Transfers Draft::effect_of_merge(size_t arc) const {
  return effect_of(arc, width(arc), arcs_[after(arc)].lineup);
}

void Draft::merge(size_t arc) {
  GYRE_ASSERT(tokens_of(holder(arc)) > 1);
  for (const Transfer& transfer : effect_of_merge(arc)) transfer.apply_to(loads_);
  --token_counts_[holder(arc)];
  arcs_.erase(arcs_.begin() + static_cast<ptrdiff_t>(arc));
  mend_lineups_before(arc % size());
}

void Draft::slide(size_t arc, Token to) {
  const double gain = arc_width(token(before(arc)), to) - width(arc);
  if (const auto giver = relief(arc)) Transfer{giver, holder(arc), gain}.apply_to(loads_);
  arcs_[arc].token = to;
  // A token that crosses the wrap changes ends.
  if (arc == 0 && to > arcs_.back().token) {
    std::ranges::rotate(arcs_, arcs_.begin() + 1);
  } else if (arc + 1 == size() && to < arcs_.front().token) {
    std::ranges::rotate(arcs_, arcs_.end() - 1);
  }
}

std::vector<VirtualNode> Draft::nodes(const std::vector<Holder>& holders) const {
  std::vector<VirtualNode> nodes;
  nodes.reserve(size());
  for (size_t arc = 0; arc < size(); ++arc) nodes.push_back({token(arc), holders[holder(arc)].id});
  return nodes;
}

}  // namespace gyre
