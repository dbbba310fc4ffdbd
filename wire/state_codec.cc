#include <algorithm>
#include <functional>
#include <memory>

#include "wire/amendment.h"
#include "wire/difference.h"
#include "wire/framing.h"

namespace gyre::coding {
namespace {

void put_table(schema::ClusterState::Table::Builder to, const Table& table) {
  to.setId(raw(table.id));
  to.setName(blob(table.name));
  to.setConflicts(raw(table.conflicts));
  to.setTtl(micros(table.ttl));
  to.setSortKey(raw(table.sort_key));
  put_each(to.initIndexes(count(table.indexes)), table.indexes, [](auto each, const Index& index) {
    each.setId(raw(index.id));
    each.setName(blob(index.name));
    each.setField(blob(index.field));
    each.setGlobal(index.global);
    each.setSince(index.since);
    each.setReady(index.ready);
  });
  set_each(to.initSplitAt(count(table.split_at)), table.split_at, blob);
}

TableId shared_id(uint32_t id) {
  require(is_shared(TableId{id}));
  return TableId{id};
}

Table take_table(schema::ClusterState::Table::Reader from) {
  return {shared_id(from.getId()),
          text(from.getName()),
          up_to(Conflicts::keep, from.getConflicts()),
          duration(from.getTtl()),
          up_to(SortKey::number, from.getSortKey()),
          take_each(from.getIndexes(),
                    [](auto each) {
                      return Index{shared_id(each.getId()), text(each.getName()), text(each.getField()),
                                   each.getGlobal(),        each.getSince(),      each.getReady()};
                    }),
          take_each(from.getSplitAt(), text)};
}

void put_state(schema::ClusterState::Builder to, const ClusterState& state, const ClusterState& base) {
  to.setCluster(raw(state.cluster));
  set_each(to.initAncestors(count(state.ancestors)), state.ancestors, raw<ClusterId>);
  to.setEpoch(state.epoch);
  to.setReplicas(state.settings.replicas);
  to.setEvictAfter(state.settings.evict_after.count());
  to.setTransferBytesPerSecond(state.settings.transfer_bytes_per_second);
  const Difference members(base.members, state.members, &Member::id);
  set_each(to.initKeptMembers(count(members.kept)), members.kept, std::identity());
  put_each(to.initMembers(count(members.added)), members.added, [](auto each, const Member& member) {
    each.setId(raw(member.id));
    each.setAddress(blob(member.address));
    each.setWeight(member.weight);
    each.setZone(blob(member.zone));
    each.setRole(raw(member.role));
    each.setReplaces(raw(member.replaces));
  });
  put_each(to.initTables(count(state.tables)), state.tables, put_table);
  to.setLastTable(raw(state.last_table));
  set_each(to.initPurgeRounds(count(state.purge.rounds)), state.purge.rounds, std::identity());
  to.setPurgeRunning(state.purge.running);
  to.setPurgeFence(state.purge.fence);
  to.setPurgeHorizon(state.purge.horizon);
  to.setRebalance(raw(state.settings.rebalance));
  to.setRangeBytes(state.settings.range_bytes);
  put(to.initLayout(), state.layout, base.layout);
  put(to.initDirectory(), state.directory);
  if (state.move) {
    to.setMoveSince(state.move->since);
    put(to.initMoveTarget(), state.move->target, state.layout);
  }
  if (state.blueprint) {
    to.initBlueprint().setFrom(state.blueprint->from);
    put(to.getBlueprint().initTarget(), state.blueprint->target, state.layout);
  }
  put_each(to.initGrants(count(state.grants)), state.grants,
           [](auto each, const Grant& grant) { put(each, grant); });
  to.setProtocol(state.protocol);
  set_each(to.initFounders(count(state.founders)), state.founders, raw<PeerId>);
}

SharedState take_state(schema::ClusterState::Reader from, const ClusterState& base) {
  auto state = std::make_shared<ClusterState>();
  state->cluster = ClusterId{from.getCluster()};
  state->ancestors = take_each(from.getAncestors(), [](uint64_t id) { return ClusterId{id}; });
  state->epoch = from.getEpoch();
  state->settings = {from.getReplicas(), Duration(from.getEvictAfter()), from.getTransferBytesPerSecond(),
                     up_to(Rebalance::manual, from.getRebalance()), from.getRangeBytes()};
  const auto take_member = [](auto each) {
    return Member{PeerId{each.getId()}, address(each.getAddress()),          each.getWeight(),
                  text(each.getZone()), up_to(Role::router, each.getRole()), PeerId{each.getReplaces()}};
  };
  state->members =
      revised(base.members, from.getKeptMembers(), take_each(from.getMembers(), take_member), &Member::id);
  state->tables = take_each(from.getTables(), take_table);
  state->last_table = TableId{from.getLastTable()};
  state->purge = {take_each(from.getPurgeRounds(), [](Epoch epoch) { return epoch; }), from.getPurgeRunning(),
                  from.getPurgeFence(), from.getPurgeHorizon()};
  require(!state->tables.empty() && state->tables.size() <= kMaxTables &&
          strictly_rising(state->tables, &Table::id));
  for (const Table& table : state->tables) {
    for (const Index& index : table.indexes) require(index.global == (state->find(index.id) != nullptr));
  }
  require(!state->purge.running || !state->purge.rounds.empty());
  require(!state->settings.fault());
  state->layout = take(from.getLayout(), base.layout, *state);
  state->directory = take(from.getDirectory(), *state);
  if (from.hasMoveTarget())
    state->move = Move{from.getMoveSince(), take(from.getMoveTarget(), state->layout, *state)};
  if (const auto blueprint = from.getBlueprint(); from.hasBlueprint())
    state->blueprint = Blueprint{blueprint.getFrom(), take(blueprint.getTarget(), state->layout, *state)};
  state->grants = take_each(from.getGrants(), [](auto each) { return take(each); });
  state->protocol = from.getProtocol();
  state->founders = take_each(from.getFounders(), peer_id);
  return state;
}

}  // namespace

void put(schema::ClusterState::Builder to, const ClusterState& state) { put_state(to, state, {}); }
SharedState take(schema::ClusterState::Reader from) { return take_state(from, {}); }

void put(schema::Grant::Builder to, const Grant& grant) {
  to.setName(blob(grant.name));
  to.setClearance(raw(grant.clearance));
  to.setHash(blob(grant.hash));
  to.setRevoked(grant.revoked);
}

Grant take(schema::Grant::Reader from) {
  return {text(from.getName()), up_to(Clearance::admin, from.getClearance()), text(from.getHash()),
          from.getRevoked()};
}

}  // namespace gyre::coding

namespace gyre {

std::string encode_changes(const ClusterState& base, const ClusterState& next) {
  std::string frame;
  coding::encode<schema::ClusterState>(frame, [&](auto to) { coding::put_state(to, next, base); });
  return frame.substr(kFrameHeaderBytes);
}

SharedState decode_changes(const ClusterState& base, std::string_view changes) {
  const std::optional<SharedState> next = coding::decode<schema::ClusterState>(
      changes, [&](auto from) { return coding::take_state(from, base); });
  return next && (*next)->supersedes(base) ? *next : nullptr;
}

}  // namespace gyre
