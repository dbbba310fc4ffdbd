#include "node/cluster/agenda.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "node/cluster/advice.h"
#include "ring/planner.h"

namespace gyre {
namespace {

// While a span moves, requests need its next replicas too. So a move that has lost them is soon taken back.
constexpr Duration kCancelAfter = 2s;
constexpr size_t kPlansKept = 8;
constexpr int kJoinersAtOnce = 32;  // Planning for more would hold up the peer's thread.

}  // namespace

void Agenda::epoch_changed() {
  plans_.clear();
  std::set<PeerId> receivers;
  for (const Span& span : context_.view.placement().spans()) {
    receivers.insert(span.next.peers.begin(), span.next.peers.end());
  }
  receivers_.assign(receivers.begin(), receivers.end());
}

bool Agenda::has_business() const {
  const ClusterState& state = context_.view.state();
  if (state.move) return should_cancel() || can_settle();
  return !wishes().empty() || std::ranges::any_of(state.members, [&](const Member& each) {
    return is_litter(each, state.layout.ring) || context_.name_of(each.id) != each.address;
  });
}

std::optional<ClusterState> Agenda::next_state() {
  ClusterState next = context_.view.state();
  if (next.move && should_cancel()) {
    next.cancel_move();
  } else if (next.move && can_settle()) {
    next.settle_move();
  }
  if (next.move) return std::nullopt;
  std::erase_if(next.members, [&](const Member& member) { return is_litter(member, next.layout.ring); });
  for (Member& member : next.members) member.address = context_.name_of(member.id);
  if (next != context_.view.state()) return next;
  for (const std::vector<Holder>& holders : wishes()) {
    const Plan& plan = plan_for(holders);
    if (!obstacle_to(plan.moving, plan.placement)) return plan.moving;
  }
  return std::nullopt;
}

bool Agenda::synced(PeerId peer) const {
  const Report& report = context_.gossip.health(peer)->report;
  return report.move == context_.view.state().move->since && report.progress >= 1;
}

std::vector<PeerId> Agenda::awaited() const {
  std::vector<PeerId> peers = receivers_;
  std::erase_if(peers, [&](PeerId peer) { return synced(peer) || context_.gossip.dead(peer); });
  const ClusterState& state = context_.view.state();
  for (const Member& member : state.members) {
    if (!state.move && member.role == Role::leaving && !state.layout.ring.holds(member.id))
      peers.push_back(member.id);
  }
  return peers;
}

// A majority of each span's next replicas is what safety needs. Waiting for all the living restores every
// copy.
bool Agenda::can_settle() const {
  const auto is_dead_joiner = [&](PeerId peer) {
    return context_.gossip.dead(peer) && context_.view.state().find(peer)->role == Role::joining;
  };
  return awaited().empty() && std::ranges::none_of(receivers_, is_dead_joiner) &&
         std::ranges::all_of(context_.view.placement().spans(), [&](const Span& span) {
           return span.next.has_quorum([&](PeerId peer) { return synced(peer); });
         });
}

bool Agenda::should_cancel() const {
  const auto present = [&](PeerId peer) { return context_.gossip.dead_for(peer) < kCancelAfter; };
  if (std::ranges::all_of(receivers_, present)) return false;
  const auto is_absent_joiner = [&](PeerId peer) {
    return !present(peer) && context_.view.state().find(peer)->role == Role::joining;
  };
  return std::ranges::any_of(receivers_, is_absent_joiner) ||
         !std::ranges::all_of(context_.view.placement().spans(),
                              [&](const Span& span) { return span.next.has_quorum(present); });
}

bool Agenda::overdue(PeerId peer) const {
  return context_.gossip.dead_for(peer) >= context_.view.state().settings.evict_after;
}

// A leaver stays a member until it has handed over, so that no purge can pass by what it still holds.
bool Agenda::is_litter(const Member& member, const Ring& ring) const {
  if (ring.holds(member.id)) return false;
  if (member.role == Role::joining || member.role == Role::router) return overdue(member.id);
  if (member.role != Role::leaving || context_.gossip.dead(member.id)) return true;
  const Report& report = context_.gossip.health(member.id)->report;
  return !context_.view.state().move && report.epoch == context_.view.epoch() && !report.has_strays &&
         report.hints == 0;
}

// While it is in doubt whether the member that it replaces is dead, a joiner waits: they should share a move.
bool Agenda::may_join(const Member& joiner) const {
  const PeerId old = joiner.replaces;
  if (context_.gossip.dead(joiner.id)) return false;
  if (context_.gossip.health(old) == nullptr || context_.gossip.dead(old)) return true;
  return context_.gossip.reachable(old) && context_.name_of(old) != context_.name_of(joiner.id);
}

bool Agenda::is_replaced(PeerId peer) const {
  return context_.gossip.dead(peer) &&
         std::ranges::any_of(context_.view.state().members, [&](const Member& joiner) {
           return joiner.role == Role::joining && joiner.replaces == peer && may_join(joiner);
         });
}

// The sets of holders that a move could go to, the most complete first. If one part of what is asked
// cannot be done now, the rest still can.
std::vector<std::vector<Holder>> Agenda::wishes() const {
  const ClusterState& state = context_.view.state();
  const auto is_overdue = [&](const Member& member) {
    return member.role == Role::member && overdue(member.id);
  };
  const bool may_evict = std::ranges::any_of(state.members, is_overdue) && !eviction_obstacle();

  std::vector<std::vector<Holder>> wishes;
  for (const auto& [leaves, evictions] :
       {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    std::vector<Holder> holders;
    int joiners = 0;
    for (const Member& member : state.members) {
      const bool goes = member.role == Role::lost || is_replaced(member.id) ||
                        (leaves && member.role == Role::leaving) ||
                        (evictions && may_evict && is_overdue(member));
      const bool stays =
          state.layout.ring.holds(member.id)
              ? !goes
              : member.role == Role::joining && may_join(member) && ++joiners <= kJoinersAtOnce;
      if (stays) holders.push_back({member.id, member.weight, member.zone});
    }
    const bool changes =
        holders != state.layout.ring.holders || state.settings.replicas != state.layout.ring.replicas;
    if (changes && !holders.empty() && std::ranges::find(wishes, holders) == wishes.end()) {
      wishes.push_back(std::move(holders));
    }
  }
  return wishes;
}

const Agenda::Plan& Agenda::plan_for(const std::vector<Holder>& holders) {
  if (const auto known = std::ranges::find(plans_, holders, &Plan::holders); known != plans_.end())
    return *known;
  ClusterState moving = context_.view.state();
  moving.move = Move{moving.epoch + 1, {plan_ring(moving.layout.ring, holders, moving.settings.replicas)}};
  moving.purge.start_over();
  for (Member& member : moving.members) {
    if (member.role == Role::member && !moving.move->target.ring.holds(member.id))
      member.role = Role::evicted;
  }
  if (plans_.size() == kPlansKept) plans_.pop_front();
  return plans_.emplace_back(Plan{holders, moving, Placement(moving)});
}

std::optional<std::string> Agenda::obstacle_to(const ClusterState& moving, const Placement& placement) const {
  const auto alive = context_.not_dead();
  const double unreadable = placement.share_where(
      [&](const Span& span) { return span.moving() && !span.current.has_quorum(alive); });
  if (unreadable > 0) {
    return fmt::format("{} of the ring has too few living replicas to be copied safely",
                       format_share(unreadable));
  }
  const std::vector<Holder>& holders = moving.move->target.ring.holders;
  const auto living = static_cast<size_t>(std::ranges::count_if(holders, alive, &Holder::id));
  if (living < majority_of(holders.size()) ||
      placement.share_where([&](const Span& span) { return !span.next.has_quorum(alive); }) > 0) {
    return "too many of the peers that would hold the data are dead";
  }
  return std::nullopt;
}

std::optional<std::string> Agenda::move_obstacle() {
  const ClusterState& state = context_.view.state();
  if (state.move) return obstacle_to(state, context_.view.placement());
  const auto wanted = wishes();
  if (wanted.empty() || dead_members(context_).empty()) return std::nullopt;
  const Plan& plan = plan_for(wanted.front());
  return obstacle_to(plan.moving, plan.placement);
}

// These rules keep one slow peer from starting a cascade, and an eviction from ever losing data.
std::optional<std::string> Agenda::eviction_obstacle() const {
  const ClusterState& state = context_.view.state();
  if (!majority_is_alive(context_)) return "no majority of the members is alive";
  if (share_without_quorum(context_) > 0) return "that could lose writes which only the dead hold";
  const auto staying = std::ranges::count_if(state.members, [&](const Member& member) {
    return member.role <= Role::member && !context_.gossip.dead(member.id);
  });
  if (staying < state.settings.replicas) {
    return fmt::format("too few peers would remain for {} replicas", state.settings.replicas);
  }
  return std::nullopt;
}

}  // namespace gyre
