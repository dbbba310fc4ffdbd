#include "ring/cluster_state.h"

#include <algorithm>
#include <utility>

namespace gyre {

std::optional<std::string> Settings::fault() const {
  if (replicas < 1 || replicas > kMaxReplicas)
    return fmt::format("replicas must be from 1 to {}", kMaxReplicas);
  if (evict_after < 1s) return "evict-after must be at least 1s";
  if (transfer_bytes_per_second < 1000) return "transfer-rate must be at least 1KB a second";
  return std::nullopt;
}

void Purge::begin_round(Epoch epoch) {
  if (!rounds.empty()) fence = rounds.back();
  rounds.push_back(epoch);
  running = true;
}

void Purge::finish_round() {
  running = false;
  if (rounds.size() < 3) return;
  horizon = rounds.front();
  rounds.erase(rounds.begin());
}

void Purge::start_over() {
  rounds.clear();
  running = false;
}

const Member* ClusterState::find(PeerId id) const {
  const auto found = std::ranges::lower_bound(members, id, {}, &Member::id);
  return found != members.end() && found->id == id ? &*found : nullptr;
}

Member* ClusterState::find(PeerId id) { return const_cast<Member*>(std::as_const(*this).find(id)); }

const Table* ClusterState::find(TableId id) const {
  const auto found = std::ranges::lower_bound(tables, id, {}, &Table::id);
  return found != tables.end() && found->id == id ? &*found : nullptr;
}

const Table* ClusterState::table_named(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found != tables.end() ? &*found : nullptr;
}

std::vector<PeerId> ClusterState::voters() const {
  std::vector<PeerId> voters;
  for (const Holder& holder : ring.holders) {
    if (find(holder.id)->role != Role::lost) voters.push_back(holder.id);
  }
  return voters;
}

bool ClusterState::supersedes(ClusterId other_cluster, Epoch other_epoch) const {
  if (cluster == other_cluster) return epoch > other_epoch;
  return std::ranges::find(ancestors, other_cluster) != ancestors.end();
}

void ClusterState::settle_move() {
  ring = std::move(move->target);
  move.reset();
  for (Member& member : members) {
    if (member.role == Role::joining && ring.holds(member.id)) member.role = Role::member;
  }
}

void ClusterState::cancel_move() {
  move.reset();
  for (Member& member : members) {
    if (member.role == Role::evicted) member.role = Role::member;
  }
}

}  // namespace gyre
