#include "node/cluster/advice.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace gyre {

std::vector<PeerId> dead_members(const Context& context) {
  std::vector<PeerId> voters = context.view.state().voters();
  std::erase_if(voters, context.not_dead());
  return voters;
}

bool majority_is_alive(const Context& context) {
  const size_t voters = context.view.state().voters().size();
  return voters - dead_members(context).size() >= majority_of(voters);
}

double share_without_quorum(const Context& context) {
  const auto is_there = [&](const Member& member) {
    return member.role != Role::lost && !context.gossip.dead(member.id);
  };
  if (std::ranges::all_of(context.view.state().members, is_there)) return 0;
  return context.view.placement().share_where(
      [&](const Replicas& span) { return !span.has_quorum(context.not_dead()); });
}

std::optional<std::string> disk_trouble(const Context& context, PeerId peer) {
  const Health& health = *context.gossip.health(peer);
  if (health.liveness == Liveness::dead || health.report.disk_fault.empty()) return std::nullopt;
  return fmt::format("{} cannot write to its disk: {}.", health.address, health.report.disk_fault);
}

// A dead peer is named by its id if another has taken its address.
std::string force_command(const Context& context) {
  std::vector<std::string> names;
  for (const PeerId dead : dead_members(context)) {
    const std::string address = context.name_of(dead);
    const auto there = std::ranges::count_if(context.view.state().members, [&](const Member& member) {
      return context.name_of(member.id) == address;
    });
    names.push_back(there > 1 ? to_string(dead) : address);
  }
  std::ranges::sort(names);
  return fmt::format("`gyre remove --force {}`", fmt::join(names, " "));
}

std::optional<std::string> lost_quorum_advice(const Context& context) {
  const std::vector<PeerId> dead = dead_members(context);
  const double share = dead.empty() ? 0 : share_without_quorum(context);
  if (share == 0) return std::nullopt;
  return fmt::format(
      "{} of the ring has no quorum, because {} {} dead. The ways out: restart {}; use --consistency one, "
      "which "
      "may miss writes; or give up what only the dead hold, with {}.",
      format_share(share), listed(context.names_of(dead)), dead.size() == 1 ? "is" : "are",
      dead.size() == 1 ? "it" : "them", force_command(context));
}

std::string lost_majority_advice(const Context& context) {
  const size_t voters = context.view.state().voters().size();
  return fmt::format(
      "Only {} of {} members {} alive, and changing the cluster needs a majority. Restart the others, or "
      "found "
      "a new cluster from the survivors with {}.",
      voters - dead_members(context).size(), voters,
      voters - dead_members(context).size() == 1 ? "is" : "are", force_command(context));
}

}  // namespace gyre
