// The lineups on the two sides of a token differ by one holder, so sliding it passes load between just two
// holders, like a valve between two tanks. Sweeps around the ring let load flow from the fuller to the
// emptier. A slide is free if its taker has the data already, or its giver has yet to fetch it. Any other
// must close a gap wider than a toll, which falls with each sweep: so free slides come first, and data then
// moves from the fullest holders to the emptiest.
#include "ring/slider.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ring/fair_load.h"

namespace gyre {
namespace {

constexpr int kMostSweeps = 100;
constexpr double kTollDecay = 0.85;
// Of a fair load. A narrower gap is not worth a slide.
constexpr double kLeastGap = 0.001;
// Of the mean width. A token that pressed on its neighbour would leave neither any room for the next change.
constexpr double kLeastWidth = 0.02;

class Slider {
 public:
  Slider(Draft& draft, const std::vector<Holder>& holders, const std::vector<double>& fair, const Ring& from)
      : draft_(draft),
        holders_(holders),
        fair_(fair),
        old_nodes_(from.nodes),
        old_replicas_(replicas_of_arcs(from)) {}

  void run() {
    double toll = first_toll();
    for (int sweep = 0; sweep < kMostSweeps; ++sweep, toll *= kTollDecay) {
      if (std::ranges::equal(draft_.loads(), fair_, near_enough)) return;
      bool slid = false;
      for (size_t arc = 0; arc < draft_.size(); ++arc) slid |= level(arc, toll);
      if (!slid && toll < kLeastGap) return;
    }
  }

 private:
  // What lies next to a token, as far as it had the same replicas in the old ring.
  struct Stretch {
    Token length = std::numeric_limits<Token>::max();
    bool free = true;
  };

  double excess(Seat seat) const { return draft_.loads()[seat] / fair_[seat] - 1; }

  // Twice the widest gap that there can be, so that the first few sweeps make free slides only.
  double first_toll() const {
    double worst = 0;
    for (Seat seat = 0; seat < fair_.size(); ++seat) worst = std::max(worst, std::abs(excess(seat)));
    return 4 * worst;
  }

  Stretch stretch_from(Token token, bool forward, Seat giver, Seat taker) const {
    const size_t count = old_nodes_.size();
    if (count < 2) return {};
    const auto found =
        std::ranges::lower_bound(old_nodes_, forward ? token + 1 : token, {}, &VirtualNode::token);
    const size_t arc = static_cast<size_t>(found - old_nodes_.begin()) % count;
    const auto had = [&](Seat seat) { return std::ranges::count(old_replicas_[arc], holders_[seat].id) > 0; };
    return {.length =
                forward ? old_nodes_[arc].token - token : token - old_nodes_[(arc + count - 1) % count].token,
            .free = had(taker) || !had(giver)};
  }

  // Slides one token to narrow the gap between the two holders that it parts. Returns whether it moved.
  bool level(size_t arc, double toll) {
    const std::optional<Seat> relief = draft_.relief(arc);
    if (!relief) return false;
    Seat giver = *relief;
    Seat taker = draft_.holder(arc);
    const bool forward = excess(giver) > excess(taker);
    if (!forward) std::swap(giver, taker);

    if (excess(giver) - excess(taker) < kLeastGap) return false;

    const Token token = draft_.token(arc);
    const Stretch stretch = stretch_from(token, forward, giver, taker);
    const double gap = excess(giver) - excess(taker) - (stretch.free ? 0 : toll);
    const double least_width = kLeastWidth / static_cast<double>(draft_.size());
    const double room = draft_.width(forward ? draft_.after(arc) : arc) - least_width;
    if (gap < kLeastGap || room < least_width) return false;

    const double width = std::min(gap / (1 / fair_[giver] + 1 / fair_[taker]), room);
    const Token distance = std::min(static_cast<Token>(width * 0x1p64), stretch.length);
    draft_.slide(arc, forward ? token + distance : token - distance);
    return true;
  }

  Draft& draft_;
  const std::vector<Holder>& holders_;
  const std::vector<double>& fair_;
  const std::vector<VirtualNode>& old_nodes_;
  std::vector<Peers> old_replicas_;
};

}  // namespace

void slide_tokens(Draft& draft, const std::vector<Holder>& holders, const std::vector<double>& fair,
                  const Ring& from) {
  if (!std::ranges::equal(draft.loads(), fair, near_enough)) Slider(draft, holders, fair, from).run();
}

}  // namespace gyre
