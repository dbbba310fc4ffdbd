#include "node/cluster/index_agenda.h"

#include <algorithm>

namespace gyre {
namespace {

bool has_built(const Context& context, PeerId peer, const Index& index) {
  const Report& report = context.gossip.health(peer)->report;
  return report.epoch >= index.since &&
         std::ranges::count(report.builds, index.id, &Report::Build::index) == 0;
}

bool is_due(const Context& context, const Table& table, const Index& index) {
  const ClusterState& state = context.view.state();
  const auto built = [&](PeerId peer) { return has_built(context, peer, index); };
  const auto holds_up = [&](const Member& member) {
    return context.gossip.dead(member.id) ? index.global && member.role == Role::lost : !built(member.id);
  };
  return !index.ready && !(index.global && state.move) && std::ranges::none_of(state.members, holds_up) &&
         std::ranges::all_of(context.view.placement().replicas_in(whole_table(table.id)),
                             [&](const Replicas& span) { return span.has_quorum(built); });
}

}  // namespace

std::vector<PeerId> index_laggards(const Context& context) {
  std::vector<PeerId> laggards;
  for (const Table& table : context.view.state().tables) {
    for (const Index& index : table.indexes) {
      if (index.ready) continue;
      for (const Member& member : context.view.state().members) {
        if (!has_built(context, member.id, index)) laggards.push_back(member.id);
      }
    }
  }
  std::ranges::sort(laggards);
  laggards.erase(std::ranges::unique(laggards).begin(), laggards.end());
  return laggards;
}

std::optional<ClusterState> with_index_ready(const Context& context) {
  for (const Table& table : context.view.state().tables) {
    for (const Index& index : table.indexes) {
      if (!is_due(context, table, index)) continue;
      ClusterState next = context.view.state();
      next.find(table.id)->indexes[static_cast<size_t>(&index - table.indexes.data())].ready = true;
      return next;
    }
  }
  return std::nullopt;
}

}  // namespace gyre
