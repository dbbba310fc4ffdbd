#include "node/cluster/status.h"

#include <algorithm>

#include "base/text.h"
#include "node/cluster/advice.h"
#include "node/cluster/placing.h"
#include "node/cluster/purge_agenda.h"

namespace gyre {
namespace {

std::vector<std::string> notes(const Context& context, Agenda& agenda) {
  const ClusterState& state = context.view.state();
  std::vector<std::string> notes;
  if (auto advice = lost_quorum_advice(context)) notes.push_back(*advice);
  for (const Member& member : state.members) {
    if (auto trouble = disk_trouble(context, member.id))
      notes.push_back(*trouble + " It goes on by itself once that is mended.");
  }
  if (auto trouble = pin_trouble(context)) notes.push_back(*trouble);
  if (const auto obstacle = purge_obstacle(context))
    notes.push_back(fmt::format("The purge of tombstones is waiting for {}.", *obstacle));
  if (!majority_is_alive(context)) {
    notes.push_back(lost_majority_advice(context));
    return notes;
  }

  const std::vector<PeerId> dead = dead_members(context);
  const auto stays = [&](PeerId peer) { return state.find(peer)->role == Role::member; };
  if (const auto why = agenda.move_obstacle()) {
    notes.push_back(fmt::format("The move is waiting, because {}. Restart {}, or use {}.", *why,
                                dead.empty() ? "the dead" : listed(context.names_of(dead)),
                                force_command(context)));
  } else if (std::ranges::any_of(dead, stays)) {
    if (const auto obstacle = eviction_obstacle(context)) {
      notes.push_back(
          fmt::format("{} will not be evicted, because {}.", listed(context.names_of(dead)), *obstacle));
    } else if (state.settings.rebalance == Rebalance::manual) {
      notes.push_back(
          fmt::format("Rebalancing is manual, so {} will be evicted only by a `gyre commit`, after {} dead "
                      "or a `gyre remove`.",
                      listed(context.names_of(dead)), format_duration(state.settings.evict_after)));
    }
  }
  if (state.voters().size() == 2) notes.emplace_back("Two members tolerate no failure. Add a third.");
  return notes;
}

}  // namespace

Status describe_cluster(const Context& context, Agenda& agenda) {
  const ClusterState& state = context.view.state();
  const bool manual = state.settings.rebalance == Rebalance::manual;
  agenda.look_again();
  Status status{.self = context.self(),
                .state = context.view.shared_state(),
                .settled = !state.move && !agenda.has_business() && agenda.awaited().empty() &&
                           !agenda.is_founding() && context.view.member(),
                .share_without_quorum = share_without_quorum(context),
                .notes = notes(context, agenda),
                .staged = agenda.has_staged()};
  const bool evicts = !manual && !dead_members(context).empty() && !eviction_obstacle(context);
  for (const Member& member : state.members) {
    const Health& health = *context.gossip.health(member.id);
    PeerStatus& peer =
        status.peers.emplace_back(PeerStatus{member.id, health.address, health.liveness, health.report});
    if (member.id == context.self()) peer.report.clock = context.host.wall_time();
    if (health.liveness != Liveness::dead) {
      status.settled = status.settled &&
                       (member.role != Role::joining || (manual && !contains(state.founders, member.id))) &&
                       health.report.epoch >= context.view.placed_in() && !health.report.has_strays;
    } else if (member.role == Role::joining || member.role == Role::router ||
               (member.role == Role::member && evicts)) {
      peer.evict_in = std::max<Duration>(state.settings.evict_after - context.gossip.dead_for(member.id), 0s);
    }
  }
  return status;
}

}  // namespace gyre
