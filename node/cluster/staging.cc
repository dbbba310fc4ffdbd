#include "node/cluster/staging.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr std::string_view kNotManual =
    "this cluster rebalances by itself. To stage its changes, use `gyre settings --rebalance manual`";

// Returns whether there was anything to withdraw.
bool withdraw_wishes(ClusterState& state) {
  const ClusterState before = state;
  for (const Holder& holder : state.layout.ring.holders) {
    Member& member = *state.find(holder.id);
    member.weight = holder.weight;
    if (member.role == Role::leaving) member.role = Role::member;
  }
  state.settings.replicas = state.layout.ring.replicas;
  state.directory = state.layout.directory;
  return state != before;
}

bool moves_for(const ClusterState& state, Role role) {
  return std::ranges::any_of(state.members, [&](const Member& member) {
    return member.role == role &&
           state.layout.ring.holds(member.id) != state.move->target.ring.holds(member.id);
  });
}

std::optional<std::string> take_back_move(ClusterState& state) {
  if (moves_for(state, Role::lost)) return "a removal by force cannot be taken back";
  const bool unasked = moves_for(state, Role::joining) || moves_for(state, Role::evicted);
  state.cancel_move();
  const bool withdrawn = withdraw_wishes(state);
  if (state.settings.rebalance == Rebalance::manual || (withdrawn && !unasked)) return std::nullopt;
  return fmt::format("the move would only begin again, as {}", kNotManual);
}

}  // namespace

std::optional<std::string> show_plan(ClusterState& state, const ClusterState& first, Agenda& agenda) {
  if (state.blueprint && state.blueprint->id() > first.epoch) return std::nullopt;
  std::optional<Layout> target = agenda.staged();
  if (!target) {
    state.blueprint.reset();
    return std::nullopt;
  }
  if (state.blueprint) target->since = state.blueprint->id();
  if (state.blueprint && state.blueprint->target == *target) return std::nullopt;
  target->since = state.epoch + 1;
  state.blueprint = Blueprint{state.layout.since, std::move(*target)};
  return std::nullopt;
}

std::optional<std::string> commit_plan(ClusterState& state, const ClusterState& first, const Commit& commit,
                                       Agenda& agenda) {
  const Epoch plan = commit.plan == 0 && first.blueprint ? first.blueprint->id() : commit.plan;
  if (first.settings.rebalance != Rebalance::manual) return std::string(kNotManual);
  if (plan == (state.move ? state.move->target : state.layout).since) return std::nullopt;
  if (state.move) return "a move is running. Wait for it with `gyre status --wait`, or `gyre cancel` it";
  if (plan == 0) return "no plan has been shown, or it is out of date. Run `gyre plan`";
  if (!state.blueprint || state.blueprint->id() != plan || !agenda.is_still_wanted(state.blueprint->target))
    return fmt::format("plan {} is out of date. Run `gyre plan` again", plan);
  state.begin_move(state.blueprint->target);
  if (const auto obstacle = agenda.obstacle_to(state))
    return fmt::format("plan {} cannot begin, because {}", plan, *obstacle);
  return std::nullopt;
}

std::optional<std::string> cancel_plan(ClusterState& state, const ClusterState& first) {
  if (first.move) {
    if (state.move && state.move->since == first.move->since) return take_back_move(state);
    if (state.move || state.layout.since != first.layout.since)
      return "that move has just ended. See `gyre status`";
    withdraw_wishes(state);
    return std::nullopt;
  }
  if (state.move) return "a move has just begun. To take it back, cancel again";
  if (ClusterState before = first; !first.blueprint && !withdraw_wishes(before))
    return "there is no plan and no move to cancel";
  state.blueprint.reset();
  withdraw_wishes(state);
  return std::nullopt;
}

}  // namespace gyre
