#include "node/cluster/status.h"

#include <algorithm>

#include "base/text.h"
#include "node/cluster/advice.h"

namespace gyre {
namespace {

std::vector<std::string> notes(const Context& context, Agenda& agenda) {
  const ClusterState& state = context.view.state();
  std::vector<std::string> notes;
  if (auto advice = lost_quorum_advice(context)) notes.push_back(*advice);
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
    if (const auto obstacle = agenda.eviction_obstacle()) {
      notes.push_back(
          fmt::format("{} will not be evicted, because {}.", listed(context.names_of(dead)), *obstacle));
    }
  }
  if (state.voters().size() == 2) notes.emplace_back("Two members tolerate no failure. Add a third.");
  return notes;
}

std::string purpose(const ClusterState& state) {
  std::vector<std::string> reasons;
  for (const Member& member : state.members) {
    const bool before = state.ring.holds(member.id);
    if (before == state.move->target.holds(member.id)) continue;
    const char* verb = !before ? "joins" : member.role == Role::evicted ? "is evicted" : "leaves";
    reasons.push_back(fmt::format("{} {}", member.address, verb));
  }
  if (state.ring.replicas != state.move->target.replicas) {
    reasons.push_back(fmt::format("keys get {} replicas", state.move->target.replicas));
  }
  return listed(reasons);
}

const char* fate(Role last_role) {
  switch (last_role) {
    case Role::leaving:
      return "has left";
    case Role::lost:
      return "was removed by force";
    case Role::joining:
    case Role::member:
    case Role::evicted:
      break;
  }
  return "was evicted";
}

}  // namespace

Status describe_cluster(const Context& context, Agenda& agenda) {
  const ClusterState& state = context.view.state();
  Status status{.self = context.self(),
                .state = context.view.shared_state(),
                .settled = !state.move && !agenda.has_business() && context.view.member(),
                .share_without_quorum = share_without_quorum(context),
                .notes = notes(context, agenda)};
  const bool evicts = !dead_members(context).empty() && !agenda.eviction_obstacle();
  for (const Member& member : state.members) {
    const Health& health = *context.gossip.health(member.id);
    PeerStatus& peer =
        status.peers.emplace_back(PeerStatus{member.id, health.address, health.liveness, health.report});
    if (health.liveness != Liveness::dead) {
      status.settled = status.settled && health.report.epoch == state.epoch && !health.report.has_strays;
    } else if (member.role == Role::joining || (member.role == Role::member && evicts)) {
      peer.evict_in = std::max<Duration>(state.settings.evict_after - context.gossip.dead_for(member.id), 0s);
    }
  }
  return status;
}

void announce_changes(const Context& context, const ClusterState* before, const ClusterState& after) {
  const auto say = [&](const std::string& line) {
    context.host.log(Severity::info, fmt::format("{} (epoch {})", line, after.epoch));
  };
  if (before == nullptr) return;
  if (before->cluster != after.cluster)
    say(fmt::format("the survivors founded cluster {}", to_string(after.cluster)));
  if (before->move && (!after.move || after.move->since != before->move->since)) {
    say(before->ring == after.ring && before->move->target != after.ring ? "move cancelled"
                                                                         : "move finished");
  }
  for (const Member& member : before->members) {
    if (after.find(member.id) == nullptr) say(fmt::format("{} {}", member.address, fate(member.role)));
  }
  for (const Member& member : after.members) {
    if (after.ring.holds(member.id) && !before->ring.holds(member.id)) say(member.address + " has joined");
  }
  if (after.move && (!before->move || after.move->since != before->move->since)) {
    const double share = context.view.placement().share_where([](const Span& span) { return span.moving(); });
    say(fmt::format("move started, over {} of the ring: {}", format_share(share), purpose(after)));
  }
}

}  // namespace gyre
