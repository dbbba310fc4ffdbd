#include "wire/client_codec.h"

#include "base/overloaded.h"
#include "wire/coding.h"

namespace gyre::coding {
namespace {

void put_configure(schema::Request::Configure::Builder to, const Configure& change) {
  if (change.replicas) to.setReplicas({*change.replicas});
  if (change.evict_after) to.setEvictAfter({change.evict_after->count()});
  if (change.transfer_bytes_per_second) to.setTransferBytesPerSecond({*change.transfer_bytes_per_second});
}

template <class T>
std::optional<T> take_optional(auto list) {
  return list.size() == 0 ? std::nullopt : std::optional(T(list[0]));
}

Configure take_configure(schema::Request::Configure::Reader from) {
  return {take_optional<uint32_t>(from.getReplicas()), take_optional<Duration>(from.getEvictAfter()),
          take_optional<uint64_t>(from.getTransferBytesPerSecond())};
}

// The fields that several kinds of action have.
void put_terms(schema::Request::Builder to, const auto& action) {
  if constexpr (requires { action.ttl; }) to.setTtl(micros(action.ttl));
  if constexpr (requires { action.expires; }) to.setExpires(micros(action.expires));
  if constexpr (requires { action.condition; }) {
    if (action.condition.version) put(to.initIfVersion(), *action.condition.version);
    to.setIfAbsent(action.condition.absent);
    if (!action.context.empty()) to.setContext(blob(action.context));
  }
}

Condition take_condition(schema::Request::Reader from) {
  return {from.hasIfVersion() ? std::optional(take(from.getIfVersion())) : std::nullopt, from.getIfAbsent()};
}

Action take_action(schema::Request::Reader from) {
  const std::optional<Duration> ttl = duration(from.getTtl());
  switch (from.which()) {
    case schema::Request::GET:
      return Get{text(from.getGet().getKey()), from.getGet().getLocal()};
    case schema::Request::PUT:
      return Put{text(from.getPut().getKey()), text(from.getPut().getValue()), ttl,
                 take_condition(from),         text(from.getContext()),        wall_time(from.getExpires())};
    case schema::Request::DELETE:
      return Delete{text(from.getDelete()), take_condition(from), text(from.getContext())};
    case schema::Request::INCREMENT:
      return Increment{text(from.getIncrement().getKey()), from.getIncrement().getBy(), ttl};
    case schema::Request::SCAN:
      return take(from.getScan());
    case schema::Request::AGGREGATE:
      return take(from.getAggregate());
    case schema::Request::UPDATE:
      return take(from.getUpdate());
    case schema::Request::CREATE_INDEX:
      return CreateIndex{text(from.getCreateIndex().getName()), text(from.getCreateIndex().getField()),
                         from.getCreateIndex().getGlobal()};
    case schema::Request::DROP_INDEX:
      return DropIndex{text(from.getDropIndex())};
    case schema::Request::INSPECT:
      return Inspect{};
    case schema::Request::LEAVE:
      return Leave{};
    case schema::Request::REMOVE:
      return Remove{take_each(from.getRemove().getPeers(), [](uint64_t id) { return PeerId{id}; }),
                    from.getRemove().getForce()};
    case schema::Request::CONFIGURE:
      return take_configure(from.getConfigure());
    case schema::Request::CREATE_TABLE:
      return CreateTable{up_to(Conflicts::keep, from.getCreateTable().getConflicts()), ttl,
                         up_to(SortKey::number, from.getCreateTable().getSortKey())};
    case schema::Request::DROP_TABLE:
      return DropTable{};
    case schema::Request::AUDIT:
      return Audit{from.getAudit().getId(), from.getAudit().getRepair()};
  }
  throw Malformed();
}

void put_entry(schema::Reply::Entry::Builder to, const Entry& entry) {
  to.setKey(blob(entry.key));
  to.setValue(blob(entry.value));
  put(to.initVersion(), entry.version);
  to.setExpires(micros_of(entry.expires));
  set_each(to.initSiblings(count(entry.siblings)), entry.siblings, blob);
  to.setContext(blob(entry.context));
  to.setSort(blob(entry.sort));
}

Entry take_entry(schema::Reply::Entry::Reader from) {
  return {text(from.getKey()),
          text(from.getValue()),
          take(from.getVersion()),
          wall_time_of(from.getExpires()),
          take_each(from.getSiblings(), text),
          text(from.getContext()),
          term(from.getSort())};
}

void put_findings(schema::Reply::Findings::Builder to, const Findings& findings) {
  to.setDone(findings.done);
  to.setProgress(findings.progress);
  to.setRecords(findings.records);
  to.setDifferences(findings.differences);
  put_each(to.initExamples(count(findings.examples)), findings.examples, [](auto each, const auto& example) {
    each.setTable(blob(example.table));
    each.setKey(blob(example.key));
    each.setIndex(blob(example.index));
  });
  set_each(to.initUnreachable(count(findings.unreachable)), findings.unreachable, blob);
}

Findings take_findings(schema::Reply::Findings::Reader from) {
  const auto take_example = [](auto each) {
    return Findings::Example{text(each.getTable()), text(each.getKey()), text(each.getIndex())};
  };
  return {from.getDone(),
          from.getProgress(),
          from.getRecords(),
          from.getDifferences(),
          take_each(from.getExamples(), take_example),
          take_each(from.getUnreachable(), address)};
}

void put_status(schema::Reply::Status::Builder to, const Status& status) {
  to.setSelf(raw(status.self));
  put(to.initState(), *status.state);
  put_each(to.initPeers(count(status.peers)), status.peers, [](auto each, const PeerStatus& peer) {
    each.setId(raw(peer.id));
    each.setAddress(blob(peer.address));
    each.setLiveness(raw(peer.liveness));
    put(each.initReport(), peer.report);
    each.setEvictIn(micros(peer.evict_in));
  });
  to.setSettled(status.settled);
  to.setShareWithoutQuorum(status.share_without_quorum);
  set_each(to.initNotes(count(status.notes)), status.notes, blob);
}

PeerStatus take_peer(schema::Reply::Peer::Reader from) {
  return {PeerId{from.getId()}, address(from.getAddress()), up_to(Liveness::dead, from.getLiveness()),
          take(from.getReport()), duration(from.getEvictIn())};
}

decltype(Reply::result) take_result(schema::Reply::Reader from) {
  switch (from.which()) {
    case schema::Reply::NOTHING:
      return {};
    case schema::Reply::ENTRY:
      return take_entry(from.getEntry());
    case schema::Reply::PAGE:
      return Page{take_each(from.getPage().getEntries(), take_entry), text(from.getPage().getCursor()),
                  take(from.getPage().getPlan())};
    case schema::Reply::SUBTOTALS:
      return take(from.getSubtotals());
    case schema::Reply::UPDATED:
      return take(from.getUpdated());
    case schema::Reply::FINDINGS:
      return take_findings(from.getFindings());
    case schema::Reply::STATUS: {
      const auto status = from.getStatus();
      Status taken{
          PeerId{status.getSelf()}, take(status.getState()),        take_each(status.getPeers(), take_peer),
          status.getSettled(),      status.getShareWithoutQuorum(), take_each(status.getNotes(), text)};
      require(taken.peers.size() == taken.state->members.size());
      return taken;
    }
  }
  throw Malformed();
}

}  // namespace

void put(schema::Request::Builder to, const Request& request) {
  to.setTable(blob(request.table));
  to.setConsistency(raw(request.consistency));
  to.setTimeout(request.timeout.count());
  to.setTrace(request.trace);
  if (request.sort) to.setSort(blob(*request.sort));
  std::visit(Overloaded{
                 [&](const Get& get) {
                   to.initGet().setKey(blob(get.key));
                   to.getGet().setLocal(get.local);
                 },
                 [&](const Put& put) {
                   to.initPut().setKey(blob(put.key));
                   to.getPut().setValue(blob(put.value));
                 },
                 [&](const Delete& erase) { to.setDelete(blob(erase.key)); },
                 [&](const Increment& increment) {
                   to.initIncrement().setKey(blob(increment.key));
                   to.getIncrement().setBy(increment.by);
                 },
                 [&](const Update& update) { put(to.initUpdate(), update); },
                 [&](const Scan& scan) { put(to.initScan(), scan); },
                 [&](const Aggregate& aggregate) { put(to.initAggregate(), aggregate); },
                 [&](const Inspect&) { to.setInspect(); },
                 [&](const Leave&) { to.setLeave(); },
                 [&](const Remove& remove) {
                   set_each(to.initRemove().initPeers(count(remove.peers)), remove.peers, raw<PeerId>);
                   to.getRemove().setForce(remove.force);
                 },
                 [&](const Configure& change) { put_configure(to.initConfigure(), change); },
                 [&](const CreateTable& create) {
                   to.initCreateTable().setConflicts(raw(create.conflicts));
                   to.getCreateTable().setSortKey(raw(create.sort_key));
                 },
                 [&](const CreateIndex& create) {
                   to.initCreateIndex().setName(blob(create.name));
                   to.getCreateIndex().setField(blob(create.field));
                   to.getCreateIndex().setGlobal(create.global);
                 },
                 [&](const DropIndex& drop) { to.setDropIndex(blob(drop.name)); },
                 [&](const DropTable&) { to.setDropTable(); },
                 [&](const Audit& audit) {
                   to.initAudit().setId(audit.id);
                   to.getAudit().setRepair(audit.repair);
                 },
             },
             request.action);
  std::visit([&](const auto& action) { put_terms(to, action); }, request.action);
}

Request take(schema::Request::Reader from) {
  return {take_action(from),
          text(from.getTable()),
          up_to(Consistency::all, from.getConsistency()),
          Duration(from.getTimeout()),
          from.getTrace(),
          from.hasSort() ? std::optional(text(from.getSort())) : std::nullopt};
}

void put(schema::Reply::Builder to, const Reply& reply) {
  to.setOutcome(raw(reply.outcome));
  to.setError(blob(reply.error));
  put_each(to.initPath(count(reply.path)), reply.path, [](auto each, const Hop& hop) {
    each.setPeer(blob(hop.peer));
    each.setPart(raw(hop.part));
  });
  std::visit(Overloaded{
                 [&](std::monostate) { to.setNothing(); },
                 [&](const Entry& entry) { put_entry(to.initEntry(), entry); },
                 [&](const Page& page) {
                   put_each(to.initPage().initEntries(count(page.entries)), page.entries, put_entry);
                   to.getPage().setCursor(blob(page.cursor));
                   put(to.getPage().initPlan(), page.plan);
                 },
                 [&](const Subtotals& subtotals) { put(to.initSubtotals(), subtotals); },
                 [&](const Updated& updated) { put(to.initUpdated(), updated); },
                 [&](const Status& status) { put_status(to.initStatus(), status); },
                 [&](const Findings& findings) { put_findings(to.initFindings(), findings); },
             },
             reply.result);
}

Reply take(schema::Reply::Reader from) {
  return {up_to(Outcome::failed, from.getOutcome()), text(from.getError()), take_result(from),
          take_each(from.getPath(), [](auto each) {
            return Hop{text(each.getPeer()), up_to(Hop::Part::answered, each.getPart())};
          })};
}

}  // namespace gyre::coding

namespace gyre {

void encode_request(const Request& request, std::string& out) {
  coding::encode<schema::Request>(out, [&](auto root) { coding::put(root, request); });
}

void encode_reply(const Reply& reply, std::string& out) {
  coding::encode<schema::Reply>(out, [&](auto root) { coding::put(root, reply); });
}

std::optional<Request> decode_request(std::string_view frame) {
  return coding::decode<schema::Request>(frame, [](auto root) { return coding::take(root); });
}

std::optional<Reply> decode_reply(std::string_view frame) {
  return coding::decode<schema::Reply>(frame, [](auto root) { return coding::take(root); });
}

}  // namespace gyre
