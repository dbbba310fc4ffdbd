// The lineups on the two sides of a token differ by one holder, so sliding it passes load between just two
// holders, like a valve between two tanks. Sweeps around the ring let load flow from the fuller to the
// emptier. A slide is free if its taker has the data already, or its giver has yet to fetch it. Any other
// must close a gap wider than a toll, which falls with each sweep: so data moves only when free slides are
// not enough, and then from the fullest holders to the emptiest.
#include "ring/slider.h"

#include <algorithm>
#include <cmath>

namespace gyre {
namespace {

// These are parts of a fair load.
constexpr double kMostOver = 0.015;
constexpr double kMostUnder = 0.03;
constexpr double kLeastGap = 0.002;

constexpr double kTollDecay = 0.85;
constexpr int kMostSweeps = 100;

class Slider {
 public:
  Slider(Draft& draft, const std::vector<Holder>& holders, const std::vector<double>& fair, const Ring& from)
      : draft_(draft),
        holders_(holders),
        fair_(fair),
        old_nodes_(from.nodes),
        old_replicas_(replicas_of_arcs(from)) {}

  void run() {
    double toll = 2 * (extremes().second - extremes().first);
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      const auto [lowest, highest] = extremes();
      if (lowest >= -kMostUnder && highest <= kMostOver) return;
      bool slid = false;
      for (size_t arc = 0; arc < draft_.size(); ++arc) slid |= level(arc, toll);
      if (!slid && toll < kLeastGap) return;
      toll *= kTollDecay;
    }
  }

 private:
  struct Stretch {
    Token length;
    bool free;
  };

  double excess(Seat seat) const { return draft_.loads()[seat] / fair_[seat] - 1; }

  std::pair<double, double> extremes() const {
    double lowest = 0, highest = 0;
    for (Seat seat = 0; seat < fair_.size(); ++seat) {
      lowest = std::min(lowest, excess(seat));
      highest = std::max(highest, excess(seat));
    }
    return {lowest, highest};
  }

  // The tokens next to `token`, in one direction, that had the same replicas in the old ring.
  Stretch stretch_from(Token token, bool forward, Seat giver, Seat taker) const {
    if (old_nodes_.empty()) return {~Token{0}, true};
    const size_t count = old_nodes_.size();
    const auto found =
        std::ranges::lower_bound(old_nodes_, forward ? token + 1 : token, {}, &VirtualNode::token);
    const size_t arc = static_cast<size_t>(found - old_nodes_.begin()) % count;
    const auto had = [&](Seat seat) { return std::ranges::count(old_replicas_[arc], holders_[seat].id) > 0; };
    const Token length =
        forward ? old_nodes_[arc].token - token : token - old_nodes_[(arc + count - 1) % count].token;
    return {length == 0 ? ~Token{0} : length, had(taker) || !had(giver)};
  }

  bool level(size_t arc, double toll) {
    const auto relief = draft_.relief(arc);
    if (!relief) return false;
    Seat giver = *relief;
    Seat taker = draft_.holder(arc);
    const bool forward = excess(giver) > excess(taker);
    if (!forward) std::swap(giver, taker);
    double gap = excess(giver) - excess(taker);
    if (gap < kLeastGap) return false;

    const Token token = draft_.token(arc);
    const Stretch stretch = stretch_from(token, forward, giver, taker);
    if (!stretch.free) gap -= toll;
    if (gap < kLeastGap) return false;

    const double wanted = gap / (1 / fair_[giver] + 1 / fair_[taker]);
    const double room = draft_.width(forward ? draft_.after(arc) : arc) / 2;
    const Token distance = std::min(static_cast<Token>(std::min(wanted, room) * 0x1p64), stretch.length);
    draft_.slide(arc, forward ? token + distance : token - distance);
    return distance > 0;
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
  Slider(draft, holders, fair, from).run();
}

}  // namespace gyre
