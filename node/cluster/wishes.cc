#include "node/cluster/wishes.h"

#include <algorithm>
#include <utility>

#include "node/cluster/advice.h"

namespace gyre {
namespace {

// While it is in doubt whether the member that it replaces is dead, a joiner waits: they should share a move.
bool may_join(const Context& context, const Member& joiner) {
  const PeerId old = joiner.replaces;
  if (joiner.role != Role::joining || context.gossip.dead(joiner.id)) return false;
  if (context.gossip.health(old) == nullptr || context.gossip.dead(old)) return true;
  return context.gossip.reachable(old) && context.name_of(old) != context.name_of(joiner.id);
}

bool is_replaced(const Context& context, PeerId peer) {
  return context.gossip.dead(peer) &&
         std::ranges::any_of(context.view.state().members, [&](const Member& joiner) {
           return joiner.replaces == peer && may_join(context, joiner);
         });
}

}  // namespace

std::vector<Wish> ring_wishes(const Context& context) {
  const ClusterState& state = context.view.state();
  const auto is_due_to_go = [&](const Member& member) {
    return member.role == Role::member && is_overdue(context, member.id);
  };
  const bool may_evict = std::ranges::any_of(state.members, is_due_to_go) && !eviction_obstacle(context);

  std::vector<Wish> wishes;
  for (const auto& [leaves, evictions] :
       {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    Wish wish{.replicas = state.settings.replicas};
    int joiners = 0;
    for (const Member& member : state.members) {
      const bool goes = member.role == Role::lost || is_replaced(context, member.id) ||
                        (leaves && member.role == Role::leaving) ||
                        (evictions && may_evict && is_due_to_go(member));
      if (state.layout.ring.holds(member.id) ? !goes
                                             : may_join(context, member) && ++joiners <= kJoinersAtOnce)
        wish.holders.push_back({member.id, member.weight, member.zone});
    }
    if (wish != Wish::of(state.layout.ring) && !wish.holders.empty() && std::ranges::count(wishes, wish) == 0)
      wishes.push_back(std::move(wish));
  }
  return wishes;
}

Wish least_wish(const Context& context) {
  const ClusterState& state = context.view.state();
  Wish wish = Wish::of(state.layout.ring);
  std::erase_if(wish.holders,
                [&](const Holder& holder) { return state.find(holder.id)->role == Role::lost; });
  int joiners = 0;
  for (const Member& member : state.members) {
    if (contains(state.founders, member.id) && may_join(context, member) && ++joiners <= kJoinersAtOnce)
      wish.holders.push_back({member.id, member.weight, member.zone});
  }
  std::ranges::sort(wish.holders, {}, &Holder::id);
  return wish;
}

bool is_overdue(const Context& context, PeerId peer) {
  return context.gossip.dead_for(peer) >= context.view.state().settings.evict_after;
}

// These rules keep one slow peer from starting a cascade, and an eviction from ever losing data.
std::optional<std::string> eviction_obstacle(const Context& context) {
  const ClusterState& state = context.view.state();
  if (!majority_is_alive(context)) return "no majority of the members is alive";
  if (share_without_quorum(context) > 0) return "that could lose writes which only the dead hold";
  const auto staying = std::ranges::count_if(state.members, [&](const Member& member) {
    return member.role <= Role::member && !context.gossip.dead(member.id);
  });
  if (staying < state.settings.replicas)
    return fmt::format("too few peers would remain for {} replicas", state.settings.replicas);
  return std::nullopt;
}

}  // namespace gyre
