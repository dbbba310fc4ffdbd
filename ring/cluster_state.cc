#include "ring/cluster_state.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "ring/placement.h"

namespace gyre {

std::optional<std::string> Settings::fault() const {
  if (replicas < 1 || replicas > kMaxReplicas)
    return fmt::format("replicas must be from 1 to {}", kMaxReplicas);
  if (evict_after < 1s) return "evict-after must be at least 1s";
  if (transfer_bytes_per_second < 1000) return "transfer-rate must be at least 1KB a second";
  if (range_bytes < 1000) return "range-size must be at least 1KB";
  return std::nullopt;
}

const Index* Table::find(TableId index) const {
  const auto found = std::ranges::find(indexes, index, &Index::id);
  return found != indexes.end() ? &*found : nullptr;
}

const Index* Table::index_named(std::string_view wanted) const {
  const auto found = std::ranges::find(indexes, wanted, &Index::name);
  return found != indexes.end() ? &*found : nullptr;
}

WallTime Table::expiry(WallTime now, std::optional<Duration> requested) const {
  if (!requested) requested = ttl;
  return requested ? now + *requested : kNeverExpires;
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

Table* ClusterState::find(TableId id) { return const_cast<Table*>(std::as_const(*this).find(id)); }

const Index* ClusterState::find(TableId table, TableId index) const {
  const Table* found = find(table);
  return found != nullptr ? found->find(index) : nullptr;
}

const Table* ClusterState::table_named(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found != tables.end() ? &*found : nullptr;
}

std::vector<PeerId> ClusterState::voters() const {
  std::vector<PeerId> voters;
  for (const Holder& holder : layout.ring.holders) {
    if (find(holder.id)->role != Role::lost) voters.push_back(holder.id);
  }
  return voters;
}

bool ClusterState::supersedes(ClusterId other_cluster, Epoch other_epoch) const {
  if (cluster == other_cluster) return epoch > other_epoch;
  return std::ranges::find(ancestors, other_cluster) != ancestors.end();
}

void ClusterState::begin_move(Layout target) {
  move = Move{epoch + 1, std::move(target)};
  blueprint.reset();
  if (move->target.ring == layout.ring && Placement(*this).share_where(&Replicas::moving) == 0) {
    layout = std::move(move->target);
    return move.reset();
  }
  purge.start_over();
  for (Member& member : members) {
    if (member.role == Role::member && !move->target.ring.holds(member.id)) member.role = Role::evicted;
  }
}

void ClusterState::settle_move() {
  layout = std::move(move->target);
  move.reset();
  rebuild_global_indexes(false);
  for (Member& member : members) {
    if (member.role != Role::joining || !layout.ring.holds(member.id)) continue;
    member.role = Role::member;
    if (member.replaces != PeerId::none && !layout.ring.holds(member.replaces))
      directory.replace_peer(member.replaces, member.id);
    member.replaces = PeerId::none;
    std::erase(founders, member.id);
  }
}

void ClusterState::cancel_move() {
  move.reset();
  rebuild_global_indexes(false);
  for (Member& member : members) {
    if (member.role == Role::evicted) member.role = Role::member;
  }
}

void ClusterState::drop_stale_blueprint() {
  if (!blueprint) return;
  const auto is_member = [&](const Holder& holder) { return find(holder.id) != nullptr; };
  if (move || blueprint->from != layout.since || blueprint->target.directory != directory ||
      settings.rebalance != Rebalance::manual ||
      !std::ranges::all_of(blueprint->target.ring.holders, is_member))
    blueprint.reset();
}

void ClusterState::rebuild_global_indexes(bool even_if_ready) {
  for (Table& table : tables) {
    for (Index& index : table.indexes) {
      if (!index.global || (index.ready && !even_if_ready)) continue;
      index.since = epoch + 1;
      index.ready = false;
    }
  }
}

const Member& find_member(const ClusterState& state, std::string_view name) {
  std::vector<const Member*> found;
  const auto gather = [&](const auto& matches) {
    for (const Member& member : state.members) {
      if (matches(member)) found.push_back(&member);
    }
  };
  if (is_address(name))
    gather([address = parse_address(name).address()](const Member& each) { return each.address == address; });
  if (found.empty() && !name.empty())
    gather([&](const Member& each) { return to_string(each.id).starts_with(name); });
  if (found.size() == 1) return *found.front();

  std::vector<std::string> ids(found.size());
  std::ranges::transform(found, ids.begin(), [](const Member* member) { return to_string(member->id); });
  throw std::invalid_argument(
      found.empty()
          ? fmt::format("no member has the address '{0}', or an id that starts with '{0}'. See `gyre status`",
                        printable(name))
          : fmt::format("'{}' could mean {}. Give one of these ids", printable(name), listed(ids)));
}

}  // namespace gyre
