// The time of day by which records expire: the median of the members' clocks. One wrong clock, by however
// much, moves it hardly at all.
#pragma once

#include "gossip/gossip.h"
#include "node/host.h"
#include "node/view.h"

namespace gyre {

class ClusterClock {
 public:
  ClusterClock(const Host& host, const View& view, const Gossip& gossip)
      : host_(host), view_(view), gossip_(gossip) {}

  // This peer's own time, until another's is known.
  WallTime now() const {
    return correction_ ? WallTime(host_.now().time_since_epoch() + *correction_) : host_.wall_time();
  }
  // Until it is, nothing may be deleted for having expired.
  bool agreed() const { return correction_.has_value(); }
  bool has_passed(WallTime time) const { return time != kNeverExpires && time <= now(); }

  void update();
  // Updates it, and less often in a larger cluster.
  void tick();

 private:
  const Host& host_;
  const View& view_;
  const Gossip& gossip_;
  std::optional<Duration> correction_;  // From an Instant to the time of day.
  Instant next_update_{};
};

}  // namespace gyre
