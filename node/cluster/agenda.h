// What the cluster should do next by itself, given its state and who is alive. It sends nothing.
//
// Members' roles and the settings say what the ring should become. One move at a time takes it there: a
// moving epoch holds both rings, the new replicas sync, and a settled epoch drops the old ring. A move
// starts only if it can finish, and is taken back if that stops being true.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "node/context.h"

namespace gyre {

class Agenda {
 public:
  explicit Agenda(const Context& context) : context_(context) {}

  void epoch_changed();

  // Whether anything is due, though it may be blocked. This is cheap, while `next_state` may plan a ring.
  bool has_business() const;
  std::optional<ClusterState> next_state();

  // The living peers that a move still waits for: to sync, or to hand over before they leave.
  std::vector<PeerId> awaited() const;
  // Why dead peers cannot be evicted, if they cannot.
  std::optional<std::string> eviction_obstacle() const;
  // Why the move that is running or due cannot go on, if it cannot.
  std::optional<std::string> move_obstacle();

 private:
  struct Plan {
    std::vector<Holder> holders;
    ClusterState moving;
    Placement placement;
  };

  bool synced(PeerId peer) const;
  bool overdue(PeerId peer) const;
  bool can_settle() const;
  bool should_cancel() const;
  bool is_replaced(PeerId peer) const;
  bool may_join(const Member& joiner) const;
  bool is_litter(const Member& member, const Ring& ring) const;
  std::vector<std::vector<Holder>> wishes() const;
  const Plan& plan_for(const std::vector<Holder>& holders);
  std::optional<std::string> obstacle_to(const ClusterState& moving, const Placement& placement) const;

  const Context& context_;
  std::vector<PeerId> receivers_;  // The next replicas of the spans that are moving.
  std::list<Plan> plans_;          // Made in this epoch.
};

}  // namespace gyre
