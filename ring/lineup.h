// The one rule that says which peers keep an arc, in a form that is cheap to apply again after a small
// change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "ring/ring.h"

namespace gyre {

// A holder's index in Ring::holders.
using Seat = uint32_t;

Seat seat_of(const Ring& ring, PeerId holder);

// For each seat, a number below the count of holders that stands for its zone.
std::vector<uint32_t> number_zones(std::span<const Holder> holders);

// The holders that keep an arc, in the order in which a walk from that arc meets them.
using Lineup = boost::container::static_vector<Seat, kMaxReplicas + 1>;

// A walk takes the first holder of each zone, and the earliest others only if that leaves it short. Whoever
// it passes over, a walk from further back passes over too. So an arc's lineup follows from its own holder
// and the next arc's lineup, however far the walk would have to go, and the two differ by one holder at most.
class LineupRule {
 public:
  explicit LineupRule(const Ring& ring) : replicas_(ring.replicas), zones_(number_zones(ring.holders)) {}

  // The lineup of an arc of `leader` that lies just before an arc with the lineup `next`.
  Lineup led_by(Seat leader, const Lineup& next) const;

 private:
  Lineup::const_iterator least_needed(const Lineup& lineup) const;

  uint32_t replicas_;
  std::vector<uint32_t> zones_;
};

// The lineup of each node's arc.
std::vector<Lineup> lineups_of(const Ring& ring);

}  // namespace gyre
