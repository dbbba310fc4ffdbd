#include <algorithm>
#include <functional>
#include <memory>

#include "wire/coding.h"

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

}  // namespace

void put(schema::ClusterState::Builder to, const ClusterState& state) {
  to.setCluster(raw(state.cluster));
  set_each(to.initAncestors(count(state.ancestors)), state.ancestors, raw<ClusterId>);
  to.setEpoch(state.epoch);
  to.setReplicas(state.settings.replicas);
  to.setEvictAfter(state.settings.evict_after.count());
  to.setTransferBytesPerSecond(state.settings.transfer_bytes_per_second);
  put_each(to.initMembers(count(state.members)), state.members, [](auto each, const Member& member) {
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
  put(to.initLayout(), state.layout);
  put(to.initDirectory(), state.directory);
  if (state.move) {
    to.setMoveSince(state.move->since);
    put(to.initMoveTarget(), state.move->target);
  }
  if (state.blueprint) {
    to.initBlueprint().setId(state.blueprint->id);
    to.getBlueprint().setFrom(state.blueprint->from);
    put(to.getBlueprint().initTarget(), state.blueprint->target);
  }
  put_each(to.initGrants(count(state.grants)), state.grants,
           [](auto each, const Grant& grant) { put(each, grant); });
  to.setProtocol(state.protocol);
  set_each(to.initFounders(count(state.founders)), state.founders, raw<PeerId>);
}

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

SharedState take(schema::ClusterState::Reader from) {
  auto state = std::make_shared<ClusterState>();
  state->cluster = ClusterId{from.getCluster()};
  state->ancestors = take_each(from.getAncestors(), [](uint64_t id) { return ClusterId{id}; });
  state->epoch = from.getEpoch();
  state->settings = {from.getReplicas(), Duration(from.getEvictAfter()), from.getTransferBytesPerSecond(),
                     up_to(Rebalance::manual, from.getRebalance()), from.getRangeBytes()};
  state->members = take_each(from.getMembers(), [](auto each) {
    return Member{PeerId{each.getId()}, address(each.getAddress()),          each.getWeight(),
                  text(each.getZone()), up_to(Role::router, each.getRole()), PeerId{each.getReplaces()}};
  });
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
  require(!state->settings.fault() && strictly_rising(state->members, &Member::id));
  state->layout = take(from.getLayout(), *state);
  state->directory = take(from.getDirectory(), *state);
  if (from.hasMoveTarget()) state->move = Move{from.getMoveSince(), take(from.getMoveTarget(), *state)};
  if (const auto blueprint = from.getBlueprint(); from.hasBlueprint())
    state->blueprint = Blueprint{blueprint.getId(), blueprint.getFrom(), take(blueprint.getTarget(), *state)};
  state->grants = take_each(from.getGrants(), [](auto each) { return take(each); });
  state->protocol = from.getProtocol();
  state->founders = take_each(from.getFounders(), peer_id);
  return state;
}

}  // namespace gyre::coding
