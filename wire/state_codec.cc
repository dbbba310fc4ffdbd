#include <algorithm>
#include <functional>
#include <memory>

#include "wire/coding.h"

namespace gyre::coding {
namespace {

void put_ring(schema::Ring::Builder to, const Ring& ring) {
  to.setReplicas(ring.replicas);
  to.setTokensPerWeight(ring.tokens_per_weight);
  put_each(to.initHolders(count(ring.holders)), ring.holders, [](auto each, const Holder& holder) {
    each.setId(raw(holder.id));
    each.setWeight(holder.weight);
    each.setZone(blob(holder.zone));
  });
  put_each(to.initNodes(count(ring.nodes)), ring.nodes, [](auto each, const VirtualNode& node) {
    each.setToken(node.token);
    each.setPeer(raw(node.peer));
  });
}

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
          take_each(from.getIndexes(), [](auto each) {
            return Index{shared_id(each.getId()), text(each.getName()), text(each.getField()),
                         each.getGlobal(),        each.getSince(),      each.getReady()};
          })};
}

bool strictly_rising(const auto& items, auto key) {
  return std::ranges::adjacent_find(items, std::greater_equal(), key) == items.end();
}

Ring take_ring(schema::Ring::Reader from, const ClusterState& state) {
  Ring ring{
      from.getReplicas(),
      from.getTokensPerWeight(),
      take_each(
          from.getHolders(),
          [](auto each) { return Holder{PeerId{each.getId()}, each.getWeight(), text(each.getZone())}; }),
      take_each(from.getNodes(),
                [](auto each) { return VirtualNode{each.getToken(), PeerId{each.getPeer()}}; }),
  };
  require(!ring.nodes.empty() && ring.replicas >= 1 && ring.replicas <= kMaxReplicas);
  require(strictly_rising(ring.holders, &Holder::id) && strictly_rising(ring.nodes, &VirtualNode::token));
  for (const Holder& holder : ring.holders) require(state.find(holder.id) != nullptr);
  for (const VirtualNode& node : ring.nodes) require(ring.holds(node.peer));
  return ring;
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
  put_ring(to.initRing(), state.ring);
  if (state.move) {
    to.setMoveSince(state.move->since);
    put_ring(to.initMoveTarget(), state.move->target);
  }
}

SharedState take(schema::ClusterState::Reader from) {
  auto state = std::make_shared<ClusterState>();
  state->cluster = ClusterId{from.getCluster()};
  state->ancestors = take_each(from.getAncestors(), [](uint64_t id) { return ClusterId{id}; });
  state->epoch = from.getEpoch();
  state->settings = {from.getReplicas(), Duration(from.getEvictAfter()), from.getTransferBytesPerSecond()};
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
  state->ring = take_ring(from.getRing(), *state);
  if (from.hasMoveTarget()) state->move = Move{from.getMoveSince(), take_ring(from.getMoveTarget(), *state)};
  return state;
}

void put(schema::Report::Builder to, const Report& report) {
  to.setVersion(blob(report.version));
  to.setEpoch(report.epoch);
  to.setRecords(report.records);
  to.setBytes(report.bytes);
  to.setRequestsPerSecond(report.requests_per_second);
  to.setMove(report.move);
  to.setProgress(report.progress);
  to.setMovedBytes(report.moved_bytes);
  to.setHasStrays(report.has_strays);
  to.setHints(report.hints);
  to.setRemains(report.remains);
  to.setPurgeRound(report.purge_round);
  to.setDiskFault(blob(report.disk_fault));
  to.setClock(micros_of(report.clock));
  put_each(to.initBuilds(count(report.builds)), report.builds, [](auto each, const Report::Build& build) {
    each.setIndex(raw(build.index));
    each.setProgress(build.progress);
  });
  to.setMedianLatency(report.median_latency.count());
  to.setP99Latency(report.p99_latency.count());
}

Report take(schema::Report::Reader from) {
  return {text(from.getVersion()),
          from.getEpoch(),
          from.getRecords(),
          from.getBytes(),
          from.getRequestsPerSecond(),
          from.getMove(),
          from.getProgress(),
          from.getMovedBytes(),
          from.getHasStrays(),
          from.getHints(),
          from.getRemains(),
          from.getPurgeRound(),
          text(from.getDiskFault()),
          wall_time_of(from.getClock()),
          take_each(from.getBuilds(),
                    [](auto each) { return Report::Build{TableId{each.getIndex()}, each.getProgress()}; }),
          Duration(from.getMedianLatency()),
          Duration(from.getP99Latency())};
}

}  // namespace gyre::coding
