// Makes sure that every living member has this peer's report, which says that it is about to stop.
#pragma once

#include <optional>

#include "node/cluster/roll_call.h"
#include "node/context.h"

namespace gyre {

class Farewell {
 public:
  explicit Farewell(const Context& context) : context_(context), roll_call_(announce(context)) {}

  void tick() {
    const auto is_away = [](const Health& health) { return health.liveness != Liveness::alive; };
    if (!heard_at_ && roll_call_.complete(is_away)) heard_at_ = context_.now();
  }

  // What they forwarded before they heard has come by another connection, and may be a little behind.
  bool heard() const { return heard_at_ && context_.now() >= *heard_at_ + kStragglers; }

 private:
  static constexpr Duration kStragglers = 40ms;

  static RollCall announce(const Context& context) {
    context.gossip.own_report().draining = true;
    return RollCall(context);
  }

  const Context& context_;
  RollCall roll_call_;
  std::optional<Instant> heard_at_;
};

}  // namespace gyre
