#include "node/cluster/placing.h"

#include <algorithm>

#include "base/text.h"
#include "node/cluster/schema.h"

namespace gyre {
namespace {

std::optional<std::string> fault_in_holder(const ClusterState& state, PeerId peer) {
  const Member* member = state.find(peer);
  if (member == nullptr) return fmt::format("no member has the id {}. See `gyre status`", to_string(peer));
  if (member->role == Role::router) return member->address + " is a router, and holds no data";
  if (member->role > Role::member) return member->address + " is on its way out of the cluster";
  return std::nullopt;
}

std::optional<std::string> fault_in_size(const Directory& directory) {
  if (directory.size() <= kMaxDirectives) return std::nullopt;
  return fmt::format("a cluster has at most {} pins and spreads", kMaxDirectives);
}

}  // namespace

std::optional<std::string> reweigh(ClusterState& state, const Reweigh& change) {
  if (auto fault = fault_in_holder(state, change.peer)) return fault;
  state.find(change.peer)->weight = change.weight;
  return std::nullopt;
}

std::optional<std::string> pin_keys(ClusterState& state, const std::string& table, const PinKeys& pin,
                                    const Gossip& gossip) {
  const Table* found = state.table_named(table);
  if (found == nullptr) return no_such_table(table);
  for (const PeerId peer : pin.peers) {
    if (auto fault = fault_in_holder(state, peer)) return fault;
    if (!state.layout.ring.holds(peer))
      return state.find(peer)->address +
             " has not finished joining. See `gyre status`, and pin the key afterwards";
    if (gossip.dead(peer)) return state.find(peer)->address + " is dead, and can take no copies";
  }
  for (const std::string& key : pin.keys)
    state.directory.pin(records_of(found->id, key), {pin.peers.begin(), pin.peers.end()});
  return fault_in_size(state.directory);
}

std::optional<std::string> spread_keys(ClusterState& state, const std::string& table,
                                       const SpreadKeys& spread) {
  const Table* found = state.table_named(table);
  if (found == nullptr) return no_such_table(table);
  if (spread.partition && found->sort_key == SortKey::none) {
    return fmt::format(
        "the table '{}' has no sort keys, so '{}' is one record and cannot be spread. Keep its parts as "
        "records "
        "of their own in a table made with --sort-key, or give it peers of its own with `gyre pin`",
        table, printable(*spread.partition));
  }
  if (!spread.partition && !found->ordered()) {
    return fmt::format(
        "the table '{}' is hashed, so any range of its keys is spread already. Give one key, or use a table "
        "made "
        "with --partition range",
        table);
  }
  state.directory.spread(spread.partition ? records_of(found->id, *spread.partition)
                                          : keys_between(found->id, spread.from, spread.to),
                         spread.buckets);
  return fault_in_size(state.directory);
}

std::optional<std::string> pin_trouble(const Context& context) {
  const ClusterState& state = context.view.state();
  const auto is_gone = [&](PeerId peer) { return state.find(peer) == nullptr; };
  const auto is_lost = [&](PeerId peer) { return is_gone(peer) || context.gossip.dead(peer); };
  const auto is_troubled = [&](const Pin& pin) { return std::ranges::any_of(pin.peers, is_lost); };
  const auto pin = std::ranges::find_if(state.directory.pins, is_troubled);
  if (pin == state.directory.pins.end()) return std::nullopt;

  const PeerId peer = *std::ranges::find_if(pin->peers, is_lost);
  const auto others = static_cast<size_t>(std::ranges::count_if(state.directory.pins, is_troubled) - 1);
  return fmt::format("The key '{}' of the table '{}' is pinned to {}. {}{}",
                     printable(user_key(pin->range.begin)), context.view.table_of(pin->range.begin).name,
                     is_gone(peer) ? fmt::format("peer {}, which is gone", to_string(peer))
                                   : context.name_of(peer) + ", which is dead",
                     is_gone(peer)
                         ? "Another peer keeps that copy until you `gyre pin` or `gyre unpin` the key."
                         : "If that peer is evicted, another will keep its copy.",
                     others == 0 ? "" : fmt::format(" Pins that name a lost peer: {} in all.", others + 1));
}

}  // namespace gyre
