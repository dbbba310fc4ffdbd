// What the cluster should do next by itself, given its state and who is alive. It sends nothing.
//
// Members' roles, the settings, the directory and the sizes of ranges say what the layout should become. One
// move at a time takes it there: a moving epoch holds both layouts, the new replicas sync, and a settled
// epoch drops the old one. A move starts only if it can finish, and is taken back if that stops being true.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "node/cluster/wishes.h"
#include "node/context.h"
#include "ring/tracts.h"

namespace gyre {

class Agenda {
 public:
  explicit Agenda(const Context& context) : context_(context) {}

  void epoch_changed();
  // What it concluded from the sizes of the tracts otherwise stands for a moment.
  void look_again() { untidy_until_ = {}; }

  // Whether anything is due, though it may be blocked. These two are cheap, while the rest may plan a ring.
  bool has_business();
  bool has_staged();
  std::optional<ClusterState> next_state();

  // Under manual rebalancing, what the cluster would do otherwise.
  std::optional<Layout> staged();
  // Whether it is for all that is asked for now and no more, and counts on no peer that has died since.
  bool is_still_wanted(const Layout& target);

  // The living peers that it waits for: to sync, to hand over before they leave, or to measure their tracts.
  std::vector<PeerId> awaited() const;
  // Some of those who found the cluster together are not in yet, and should be at any moment.
  bool is_founding() const;
  // Why the move that is running or due cannot go on, if it cannot.
  std::optional<std::string> move_obstacle();
  std::optional<std::string> obstacle_to(const ClusterState& moving) const;

 private:
  // A mode stands for the moves that a cluster under it would begin by itself.
  using Mode = Rebalance;
  // All that a plan of the tracts depends on, within one epoch.
  using Facts = std::pair<Sizes, std::vector<PeerId>>;

  Mode mode() const { return context_.view.state().settings.rebalance; }
  bool synced(PeerId peer) const;
  bool can_settle() const;
  bool should_cancel() const;
  bool is_litter(const Member& member, const Ring& ring) const;

  std::vector<Wish> wishes(Mode mode);
  bool is_untidy(Mode mode);
  const Ring& ring_for(const Wish& wish);
  Layout layout_for(const Wish& wish, Mode mode);
  ClusterState moving_to(Layout target) const;
  // The first that nothing stands in the way of.
  std::optional<Layout> feasible(Mode mode);

  const Context& context_;
  std::vector<PeerId> receivers_;  // The next replicas of the spans that are moving.
  std::list<Ring> rings_;          // Planned in this epoch.
  std::map<Mode, bool> untidy_;
  Facts untidy_given_;
  Instant untidy_until_{};
  std::optional<Instant> first_epoch_at_;
};

}  // namespace gyre
