// Probes every other member at once. Whoever answers has had this peer's report, and has given a fresh one.
#pragma once

#include <algorithm>
#include <concepts>
#include <utility>
#include <vector>

#include "node/context.h"

namespace gyre {

class RollCall {
 public:
  explicit RollCall(const Context& context) : gossip_(&context.gossip) {
    if (!context.view.shared_state()) return;
    for (const Member& member : context.view.state().members) {
      if (member.id != context.self()) silent_.emplace_back(member.id, context.gossip.probe(member.id));
    }
  }

  // Whether each has answered by now, or is no longer a member, or is excused.
  bool complete(const std::predicate<const Health&> auto& excused) {
    std::erase_if(silent_, [&](const Asked& asked) {
      const Health* health = gossip_->health(asked.first);
      return health == nullptr || health->answered >= asked.second;
    });
    return std::ranges::all_of(silent_,
                               [&](const Asked& asked) { return excused(*gossip_->health(asked.first)); });
  }

  // As `complete` last found.
  bool is_silent(PeerId peer) const { return std::ranges::count(silent_, peer, &Asked::first) != 0; }

 private:
  using Asked = std::pair<PeerId, uint64_t>;  // With the probe that it was sent.

  const Gossip* gossip_;
  std::vector<Asked> silent_;
};

}  // namespace gyre
