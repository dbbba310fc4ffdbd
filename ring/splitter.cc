// Tokens are added or dropped one at a time, each the best of a sample. Aiming straight at the fair loads
// would spend the first tokens on the widest arcs and the rest on slivers. So the aim moves there in equal
// steps, one for each token, and each choice makes up for the error of those before it.
#include "ring/splitter.h"

#include <algorithm>
#include <limits>

namespace gyre {
namespace {

constexpr size_t kProbesPerToken = 128;
// 2^64 divided by the golden ratio: any run of its multiples is spread evenly around the ring.
constexpr Token kProbeStride = 0x9e3779b97f4a7c15;
// What even arcs are worth beside even loads. Judged by loads alone, a wide arc is always too much to take,
// and over many changes it grows until it alone overfills its holders.
constexpr double kWorthOfEvenArcs = 5;

class Splitter {
 public:
  Splitter(Draft& draft, Seat seat, const std::vector<double>& fair, Token first_probe)
      : draft_(draft),
        seat_(seat),
        fair_(fair),
        start_(draft.loads()),
        errors_(fair.size()),
        probe_(first_probe) {}

  // `progress` runs from 0, the loads at the start, to 1, the fair loads.
  void aim(double progress) {
    for (Seat seat = 0; seat < fair_.size(); ++seat) {
      errors_[seat] = draft_.loads()[seat] - (start_[seat] + (fair_[seat] - start_[seat]) * progress);
    }
    // Only an early choice can afford an error for the sake of even arcs.
    cost_of_squared_width_ = kWorthOfEvenArcs * (1 - progress) / fair_[seat_];
  }

  void add_token() {
    const auto divisible = [&](size_t arc) { return draft_.width(arc) > 0x1p-64; };
    const auto cost = [&](size_t arc) {
      const double half = draft_.width(arc) / 2;
      return added_strain(draft_.effect_of_split(arc, seat_)) - cost_of_joining(half, half);
    };
    draft_.split(cheapest(divisible, cost), seat_);
  }

  void drop_token() {
    const auto own = [&](size_t arc) { return draft_.holder(arc) == seat_; };
    const auto cost = [&](size_t arc) {
      return added_strain(draft_.effect_of_merge(arc)) +
             cost_of_joining(draft_.width(arc), draft_.width(draft_.after(arc)));
    };
    draft_.merge(cheapest(own, cost));
  }

 private:
  // Of a sample of the eligible arcs. Probes fall evenly on the ring, so they seldom miss a wide arc.
  size_t cheapest(const auto& eligible, const auto& cost_of) {
    size_t best = 0;
    double lowest = std::numeric_limits<double>::infinity();
    for (size_t left = std::min(kProbesPerToken, 2 * draft_.size()); left > 0; --left) {
      probe_ += kProbeStride;
      size_t arc = draft_.arc_at(probe_);
      while (!eligible(arc)) arc = draft_.after(arc);
      if (const double cost = cost_of(arc); cost < lowest) {
        best = arc;
        lowest = cost;
      }
    }
    return best;
  }

  // Strain is the sum of the squared errors, each over its fair load.
  double added_strain(const Transfers& transfers) {
    double added = 0;
    const auto shift = [&](Seat seat, double width) {
      added += width * (2 * errors_[seat] + width) / fair_[seat];
      errors_[seat] += width;
    };
    for (const auto& [giver, taker, width] : transfers) {
      if (giver) shift(*giver, -width);
      shift(taker, width);
    }
    for (const auto& [giver, taker, width] : transfers) Transfer{giver, taker, -width}.apply_to(errors_);
    return added;
  }

  // Joining two arcs adds twice their product to the sum of the squared widths.
  double cost_of_joining(double width, double other) const {
    return 2 * width * other * cost_of_squared_width_;
  }

  Draft& draft_;
  Seat seat_;
  const std::vector<double>& fair_;
  std::vector<double> start_;
  std::vector<double> errors_;  // Each load, less its aim.
  double cost_of_squared_width_ = 0;
  Token probe_;
};

}  // namespace

void fit_tokens(Draft& draft, Seat seat, size_t count, const std::vector<double>& fair, Random& random) {
  const size_t held = draft.tokens_of(seat);
  const size_t steps = std::max(held, count) - std::min(held, count);
  Splitter splitter(draft, seat, fair, random.next());
  for (size_t step = 1; step <= steps; ++step) {
    splitter.aim(static_cast<double>(step) / static_cast<double>(steps));
    if (held < count) {
      splitter.add_token();
    } else {
      splitter.drop_token();
    }
  }
}

}  // namespace gyre
