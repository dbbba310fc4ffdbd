// Tokens are added or dropped one at a time, each the best of a sample. Aiming straight at the fair loads
// would spend the first tokens on the widest arcs and the rest on slivers. So the aim moves there in equal
// steps, one for each token, and each choice makes up for the error of those before it.
#include "ring/splitter.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kProbesPerToken = 64;
// 2^64 divided by the golden ratio: any run of its multiples is spread evenly around the ring.
constexpr Token kProbeStride = 0x9e3779b97f4a7c15;

class Splitter {
 public:
  Splitter(Draft& draft, Seat seat, const std::vector<double>& fair)
      : draft_(draft),
        seat_(seat),
        fair_(fair),
        start_(draft.loads()),
        errors_(fair.size()),
        probe_(draft.size() * kProbesPerToken * kProbeStride) {}

  // `progress` runs from 0, the loads at the start, to 1, the fair loads.
  void aim(double progress) {
    for (Seat seat = 0; seat < fair_.size(); ++seat) {
      errors_[seat] = draft_.loads()[seat] - (start_[seat] + (fair_[seat] - start_[seat]) * progress);
    }
  }

  void add_token() {
    const auto score = [&](size_t arc) {
      return std::pair(added_strain(draft_.effect_of_split(arc, seat_)), -draft_.width(arc));
    };
    draft_.split(best_of([&] { return wide_arc(); }, score), seat_);
  }

  void drop_token() {
    const auto score = [&](size_t arc) {
      return std::pair(added_strain(draft_.effect_of_merge(arc)), draft_.width(arc));
    };
    draft_.merge(best_of([&] { return own_arc(); }, score));
  }

 private:
  // A probe meets an arc in proportion to its width, which keeps the arcs alike.
  size_t probe() { return draft_.arc_at(probe_ += kProbeStride); }

  size_t wide_arc() {
    size_t arc = probe();
    while (draft_.width(arc) <= 0x1p-64) arc = draft_.after(arc);
    return arc;
  }

  size_t own_arc() {
    size_t arc = probe();
    while (draft_.holder(arc) != seat_) arc = draft_.after(arc);
    return arc;
  }

  size_t best_of(const auto& draw, const auto& score) {
    size_t best = draw();
    auto lowest = score(best);
    for (size_t left = std::min(kProbesPerToken, draft_.size()); left > 1; --left) {
      const size_t arc = draw();
      if (const auto scored = score(arc); scored < lowest) std::tie(best, lowest) = std::tie(arc, scored);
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

  Draft& draft_;
  Seat seat_;
  const std::vector<double>& fair_;
  std::vector<double> start_;
  std::vector<double> errors_;  // Each load, less its aim.
  Token probe_;
};

}  // namespace

void fit_tokens(Draft& draft, Seat seat, size_t count, const std::vector<double>& fair) {
  const size_t held = draft.tokens_of(seat);
  const size_t steps = std::max(held, count) - std::min(held, count);
  Splitter splitter(draft, seat, fair);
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
