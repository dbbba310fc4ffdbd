// Makes sure that every living member has this peer's report, which says that it is about to stop.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "node/context.h"

namespace gyre {

class Farewell {
 public:
  explicit Farewell(const Context& context) : context_(context) {
    context.gossip.own_report().draining = true;
    if (!context.view.shared_state()) return;
    for (const Member& member : context.view.state().members) {
      if (member.id != context.self()) unaware_.emplace_back(member.id, context.gossip.probe(member.id));
    }
  }

  void tick() {
    std::erase_if(unaware_, [&](const auto& asked) {
      const Health* health = context_.gossip.health(asked.first);
      return health == nullptr || health->liveness != Liveness::alive || health->answered >= asked.second;
    });
    if (unaware_.empty() && !heard_at_) heard_at_ = context_.now();
  }

  // What they forwarded before they heard has come by another connection, and may be a little behind.
  bool heard() const { return heard_at_ && context_.now() >= *heard_at_ + kStragglers; }

 private:
  static constexpr Duration kStragglers = 40ms;

  const Context& context_;
  std::vector<std::pair<PeerId, uint64_t>> unaware_;  // With the probe that each was sent.
  std::optional<Instant> heard_at_;
};

}  // namespace gyre
