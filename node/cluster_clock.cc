#include "node/cluster_clock.h"

#include <algorithm>
#include <vector>

namespace gyre {
namespace {

// Others' clocks are known only to within a round trip. If ours is this near, it is the better reading.
constexpr Duration kNear = 20ms;
constexpr Duration kRestForEachMember = 4ms;

}  // namespace

void ClusterClock::tick() {
  if (host_.now() < next_update_) return;
  next_update_ = host_.now() + kRestForEachMember * std::ssize(view_.state().members);
  update();
}

// Of two middle clocks the earlier counts, since expiring late does less harm than expiring early.
void ClusterClock::update() {
  const Duration own = host_.wall_time().time_since_epoch() - host_.now().time_since_epoch();
  const std::vector<Member>& members = view_.state().members;
  std::vector<Duration> offsets;
  for (const Member& member : members) {
    const std::optional<Duration> offset =
        member.id == view_.self() ? own : gossip_.health(member.id)->clock_offset;
    if (offset) offsets.push_back(*offset);
  }
  if (offsets.size() < std::min<size_t>(members.size(), 2)) return;
  const auto median = offsets.begin() + std::ssize(offsets) / 2 - (offsets.size() % 2 == 0 ? 1 : 0);
  std::ranges::nth_element(offsets, median);
  correction_ = abs(*median - own) < kNear ? own : *median;
}

}  // namespace gyre
