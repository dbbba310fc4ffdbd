#include "wire/coding.h"

namespace gyre::coding {
namespace {

using Order = schema::Order;

void put_order(Order::Builder to, const Inspect&) { to.setInspect(); }
void put_order(Order::Builder to, const Leave&) { to.setLeave(); }
void put_order(Order::Builder to, const ShowPlan&) { to.setShowPlan(); }
void put_order(Order::Builder to, const Commit& commit) { to.setCommit(commit.plan); }
void put_order(Order::Builder to, const Cancel&) { to.setCancel(); }
void put_order(Order::Builder to, const DropTable&) { to.setDropTable(); }
void put_order(Order::Builder to, const DropIndex& drop) { to.setDropIndex(blob(drop.name)); }
void put_order(Order::Builder to, const CreateToken& create) { put(to.initCreateToken(), create.grant); }
void put_order(Order::Builder to, const RevokeToken& revoke) { to.setRevokeToken(blob(revoke.name)); }
void put_order(Order::Builder to, const Compact& compact) { to.setCompact(compact.id); }

void put_order(Order::Builder to, const Remove& remove) {
  set_each(to.initRemove().initPeers(count(remove.peers)), remove.peers, raw<PeerId>);
  to.getRemove().setForce(remove.force);
}

void put_order(Order::Builder to, const Reweigh& reweigh) {
  to.initReweigh().setPeer(raw(reweigh.peer));
  to.getReweigh().setWeight(reweigh.weight);
}

void put_order(Order::Builder to, const Configure& change) {
  auto body = to.initConfigure();
  if (change.replicas) body.setReplicas({*change.replicas});
  if (change.evict_after) body.setEvictAfter({change.evict_after->count()});
  if (change.transfer_bytes_per_second) body.setTransferBytesPerSecond({*change.transfer_bytes_per_second});
  if (change.rebalance) body.setRebalance({raw(*change.rebalance)});
  if (change.range_bytes) body.setRangeBytes({*change.range_bytes});
}

void put_order(Order::Builder to, const CreateTable& create) {
  auto body = to.initCreateTable();
  body.setConflicts(raw(create.conflicts));
  body.setTtl(micros(create.ttl));
  body.setSortKey(raw(create.sort_key));
  body.setPartitioning(raw(create.partitioning));
  set_each(body.initSplitAt(count(create.split_at)), create.split_at, blob);
}

void put_order(Order::Builder to, const CreateIndex& create) {
  auto body = to.initCreateIndex();
  body.setName(blob(create.name));
  body.setField(blob(create.field));
  body.setGlobal(create.global);
  body.setPartitioning(raw(create.partitioning));
}

void put_order(Order::Builder to, const PinKeys& pin) {
  set_each(to.initPinKeys().initKeys(count(pin.keys)), pin.keys, blob);
  set_each(to.getPinKeys().initPeers(count(pin.peers)), pin.peers, raw<PeerId>);
}

void put_order(Order::Builder to, const SpreadKeys& spread) {
  auto body = to.initSpreadKeys();
  if (spread.partition) body.setPartition(blob(*spread.partition));
  if (spread.from) body.setFrom(blob(*spread.from));
  if (spread.to) body.setTo(blob(*spread.to));
  body.setBuckets(spread.buckets);
}

void put_order(Order::Builder to, const Audit& audit) {
  to.initAudit().setId(audit.id);
  to.getAudit().setRepair(audit.repair);
}

template <class T>
std::optional<T> take_optional(auto list) {
  return list.size() == 0 ? std::nullopt : std::optional(T(list[0]));
}

Configure take_configure(Order::Configure::Reader from) {
  const auto rebalance = take_optional<uint8_t>(from.getRebalance());
  return {take_optional<uint32_t>(from.getReplicas()), take_optional<Duration>(from.getEvictAfter()),
          take_optional<uint64_t>(from.getTransferBytesPerSecond()),
          rebalance ? std::optional(up_to(Rebalance::manual, *rebalance)) : std::nullopt,
          take_optional<uint64_t>(from.getRangeBytes())};
}

CreateTable take_create_table(Order::CreateTable::Reader from) {
  return {up_to(Conflicts::keep, from.getConflicts()), duration(from.getTtl()),
          up_to(SortKey::number, from.getSortKey()), up_to(Partitioning::range, from.getPartitioning()),
          take_each(from.getSplitAt(), text)};
}

SpreadKeys take_spread(Order::SpreadKeys::Reader from) {
  return {text_if(from.hasPartition(), from.getPartition()), text_if(from.hasFrom(), from.getFrom()),
          text_if(from.hasTo(), from.getTo()), from.getBuckets()};
}

}  // namespace

void put(schema::Order::Builder to, const Action& order) {
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { put_order(to, body); }) put_order(to, body);
      },
      order);
}

Action take(schema::Order::Reader from) {
  switch (from.which()) {
    case Order::INSPECT:
      return Inspect{};
    case Order::LEAVE:
      return Leave{};
    case Order::REMOVE:
      return Remove{take_each(from.getRemove().getPeers(), peer_id), from.getRemove().getForce()};
    case Order::REWEIGH:
      return Reweigh{peer_id(from.getReweigh().getPeer()), from.getReweigh().getWeight()};
    case Order::CONFIGURE:
      return take_configure(from.getConfigure());
    case Order::SHOW_PLAN:
      return ShowPlan{};
    case Order::COMMIT:
      return Commit{from.getCommit()};
    case Order::CANCEL:
      return Cancel{};
    case Order::CREATE_TABLE:
      return take_create_table(from.getCreateTable());
    case Order::DROP_TABLE:
      return DropTable{};
    case Order::CREATE_INDEX: {
      const auto body = from.getCreateIndex();
      return CreateIndex{text(body.getName()), text(body.getField()), body.getGlobal(),
                         up_to(Partitioning::range, body.getPartitioning())};
    }
    case Order::DROP_INDEX:
      return DropIndex{text(from.getDropIndex())};
    case Order::PIN_KEYS:
      return PinKeys{take_each(from.getPinKeys().getKeys(), text),
                     take_each(from.getPinKeys().getPeers(), peer_id)};
    case Order::SPREAD_KEYS:
      return take_spread(from.getSpreadKeys());
    case Order::CREATE_TOKEN:
      return CreateToken{take(from.getCreateToken())};
    case Order::REVOKE_TOKEN:
      return RevokeToken{text(from.getRevokeToken())};
    case Order::AUDIT:
      return Audit{from.getAudit().getId(), from.getAudit().getRepair()};
    case Order::COMPACT:
      return Compact{from.getCompact()};
  }
  throw Malformed();
}

}  // namespace gyre::coding
