#include "ring/fair_load.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "ring/lineup.h"

namespace gyre {

std::vector<double> fair_loads(std::span<const Holder> holders, uint32_t replicas) {
  const std::vector<uint32_t> zones = number_zones(holders);
  std::vector<double> zone_weights(holders.size());
  for (Seat seat = 0; seat < holders.size(); ++seat) zone_weights[zones[seat]] += holders[seat].weight;
  const bool zones_enough =
      std::ranges::count_if(zone_weights, [](double sum) { return sum > 0; }) >= replicas;

  std::vector<double> loads(holders.size());
  const auto fill_to = [&](double load_per_weight) {
    for (Seat seat = 0; seat < holders.size(); ++seat) {
      const double weight = holders[seat].weight;
      if (weight == 0) continue;
      const double part_of_zone = weight / zone_weights[zones[seat]];
      loads[seat] = zones_enough ? std::min(weight * load_per_weight, part_of_zone)
                                 : std::clamp(weight * load_per_weight, part_of_zone, 1.0);
    }
    return std::accumulate(loads.begin(), loads.end(), 0.0);
  };

  // Bisect for the level at which all copies are placed. At the highest, every holder is at its limit.
  double low = 0;
  double high = 1 / kMinWeight;
  for (int halving = 0; halving < std::numeric_limits<double>::digits; ++halving) {
    const double level = std::midpoint(low, high);
    (fill_to(level) < replicas ? low : high) = level;
  }
  return loads;
}

}  // namespace gyre
