#include "ring/lineup.h"

#include <algorithm>
#include <map>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/assert.h"

namespace gyre {

Seat seat_of(const Ring& ring, PeerId holder) {
  const auto found = std::ranges::lower_bound(ring.holders, holder, {}, &Holder::id);
  GYRE_ASSERT(found != ring.holders.end() && found->id == holder);
  return static_cast<Seat>(found - ring.holders.begin());
}

std::vector<uint32_t> number_zones(std::span<const Holder> holders) {
  std::map<std::string_view, uint32_t> numbers;
  std::vector<uint32_t> zones;
  for (const Holder& holder : holders) {
    zones.push_back(numbers.try_emplace(holder.zone, numbers.size()).first->second);
  }
  return zones;
}

Lineup LineupRule::led_by(Seat leader, const Lineup& next) const {
  Lineup lineup{leader};
  for (const Seat seat : next) {
    if (seat != leader) lineup.push_back(seat);
  }
  if (lineup.size() > replicas_) lineup.erase(least_needed(lineup));
  return lineup;
}

// The last holder that repeats a zone, or else the last of all.
Lineup::const_iterator LineupRule::least_needed(const Lineup& lineup) const {
  const auto last = lineup.end() - 1;
  for (auto each = last; each != lineup.begin(); --each) {
    if (std::any_of(lineup.begin(), each, [&](Seat seat) { return zones_[seat] == zones_[*each]; }))
      return each;
  }
  return last;
}

std::vector<Lineup> lineups_of(const Ring& ring) {
  const LineupRule rule(ring);
  std::vector<Lineup> lineups(ring.nodes.size());
  boost::unordered_flat_map<PeerId, Seat> seats;
  for (Seat seat = 0; seat < ring.holders.size(); ++seat) seats[ring.holders[seat].id] = seat;
  Lineup next;
  // The first lap knows nothing of what lies beyond the wrap. The second mends the arcs that reach there.
  for (int lap = 0; lap < 2; ++lap) {
    for (size_t arc = lineups.size(); arc-- > 0;) {
      next = rule.led_by(seats.at(ring.nodes[arc].peer), next);
      if (next == lineups[arc]) break;
      lineups[arc] = next;
    }
  }
  return lineups;
}

}  // namespace gyre
