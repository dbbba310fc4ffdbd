// A plan has three steps. Those who stay keep their tokens, and a joiner inherits a leaver's. Each holder in
// turn then splits or merges arcs until it has the tokens due to its weight. Last, tokens slide to even out
// what is left, and a few are traded for better ones if that is not enough.
#include "ring/planner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "base/assert.h"
#include "base/random.h"
#include "ring/draft.h"
#include "ring/fair_load.h"
#include "ring/slider.h"
#include "ring/splitter.h"

namespace gyre {
namespace {

constexpr int kMostRelocationRounds = 8;
constexpr int kMostTradesPerRound = 4;

size_t tokens_due(const Ring& ring, const Holder& holder) {
  return static_cast<size_t>(std::max(1.0, std::round(holder.weight * ring.tokens_per_weight)));
}

// Who takes over each old holder's tokens, if anyone. A joiner in a leaver's zone steps into its place, so
// that replacing a peer moves that peer's data alone.
std::map<PeerId, PeerId> choose_heirs(const Ring& from, const Ring& to) {
  std::vector<Holder> joiners = to.holders;
  std::erase_if(joiners, [&](const Holder& holder) { return from.holds(holder.id); });
  std::map<PeerId, PeerId> heirs;
  for (const Holder& holder : from.holders) {
    if (to.holds(holder.id)) {
      heirs[holder.id] = holder.id;
    } else if (const auto heir = std::ranges::find(joiners, holder.zone, &Holder::zone);
               heir != joiners.end()) {
      heirs[holder.id] = heir->id;
      joiners.erase(heir);
    }
  }
  return heirs;
}

// Never empty, so that there is an arc to split.
std::vector<VirtualNode> inherited_nodes(const Ring& from, const Ring& to) {
  const std::map<PeerId, PeerId> heirs = choose_heirs(from, to);
  std::vector<VirtualNode> nodes;
  for (const auto& [token, peer] : from.nodes) {
    if (const auto heir = heirs.find(peer); heir != heirs.end()) nodes.push_back({token, heir->second});
  }
  if (nodes.empty()) nodes.push_back({std::numeric_limits<Token>::max(), to.holders.front().id});
  return nodes;
}

// Joiners enter one after another, each aiming at what is fair among those who are in by then.
void deal_tokens(Draft& draft, const Ring& ring, Random& random) {
  std::vector<Holder> entered = ring.holders;
  for (Seat seat = 0; seat < entered.size(); ++seat) {
    if (draft.tokens_of(seat) == 0) entered[seat].weight = 0;
  }
  for (Seat seat = 0; seat < entered.size(); ++seat) {
    entered[seat] = ring.holders[seat];
    const size_t due = tokens_due(ring, entered[seat]);
    if (draft.tokens_of(seat) != due) {
      fit_tokens(draft, seat, due, fair_loads(entered, ring.replicas), random);
    }
  }
}

// Trades a few tokens of each holder that is still off for better ones. Returns whether there was any.
bool relocate_tokens(Draft& draft, const std::vector<double>& fair, Random& random) {
  bool any = false;
  for (Seat seat = 0; seat < fair.size(); ++seat) {
    const size_t count = draft.tokens_of(seat);
    for (int trade = 0; trade < kMostTradesPerRound; ++trade) {
      if (near_enough(draft.loads()[seat], fair[seat])) break;
      fit_tokens(draft, seat, count + 1, fair, random);
      fit_tokens(draft, seat, count, fair, random);
      any = true;
    }
  }
  return any;
}

// A token cannot slide past its neighbours, and where zones interleave that can leave too little room.
void even_out(Draft& draft, const Ring& ring, const Ring& from, Random& random) {
  const std::vector<double> fair = fair_loads(ring.holders, ring.replicas);
  slide_tokens(draft, ring.holders, fair, from);
  for (int round = 0; round < kMostRelocationRounds && relocate_tokens(draft, fair, random); ++round) {
    slide_tokens(draft, ring.holders, fair, from);
  }
}

}  // namespace

Ring plan_ring(const Ring& from, std::vector<Holder> holders, uint32_t replicas) {
  GYRE_ASSERT(!holders.empty() && replicas >= 1 && replicas <= kMaxReplicas);
  std::ranges::sort(holders, {}, &Holder::id);
  if (holders == from.holders && replicas == from.replicas) return from;

  Ring ring{.replicas = replicas, .tokens_per_weight = from.tokens_per_weight, .holders = std::move(holders)};
  ring.nodes = inherited_nodes(from, ring);
  Draft draft(ring);
  Random random(draft.size());  // It only varies the samples, so any seed drawn from the arguments will do.
  deal_tokens(draft, ring, random);
  even_out(draft, ring, from, random);
  ring.nodes = draft.nodes(ring.holders);
  return ring;
}

}  // namespace gyre
