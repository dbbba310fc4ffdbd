#include "node/cluster/purge_agenda.h"

#include <utility>

#include "base/text.h"

namespace gyre {
namespace {

std::vector<PeerId> members_where(const Context& context, const auto& test) {
  std::vector<PeerId> found;
  for (const Member& member : context.view.state().members) {
    if (test(*context.gossip.health(member.id))) found.push_back(member.id);
  }
  return found;
}

bool is_dead(const Health& health) { return health.liveness == Liveness::dead; }

bool has_remains(const Context& context) {
  return !members_where(context, [](const Health& health) {
            return !is_dead(health) && health.report.remains > 0;
          }).empty();
}

}  // namespace

std::vector<PeerId> purge_laggards(const Context& context) {
  const Purge& purge = context.view.state().purge;
  return members_where(context, [&](const Health& health) {
    return purge.running && health.report.purge_round != purge.rounds.back();
  });
}

std::optional<std::string> purge_obstacle(const Context& context) {
  if (!has_remains(context)) return std::nullopt;
  const auto names = [&](const auto& test) { return listed(context.names_of(members_where(context, test))); };
  if (const std::string dead = names(is_dead); !dead.empty()) return dead + " to return or be removed";
  if (context.view.state().move) return "the move to end";
  if (const std::string stuck = names([](const Health& health) { return !health.report.disk_fault.empty(); });
      !stuck.empty()) {
    return "the disk of " + stuck;
  }
  if (const std::string holding = names([](const Health& health) { return health.report.hints > 0; });
      !holding.empty()) {
    return holding + " to deliver hints";
  }
  const std::vector<PeerId> laggards = purge_laggards(context);
  if (laggards.empty()) return std::nullopt;
  return listed(context.names_of(laggards)) + " to sync with the other replicas";
}

void PurgeAgenda::epoch_changed() {
  if (std::exchange(last_seen_, context_.view.state().purge) != context_.view.state().purge)
    changed_at_ = context_.now();
}

// The rest between rounds is what gives a slow write time to end before the next round gives it up.
bool PurgeAgenda::has_business() const {
  const ClusterState& state = context_.view.state();
  if (state.purge.running) return purge_laggards(context_).empty();
  return !state.move && context_.now() >= changed_at_ + rest_ && has_remains(context_) &&
         members_where(context_, is_dead).empty();
}

ClusterState PurgeAgenda::next_state() const {
  ClusterState next = context_.view.state();
  next.purge.running ? next.purge.finish_round() : next.purge.begin_round(next.epoch + 1);
  return next;
}

}  // namespace gyre
