#include "wire/client_codec.h"

#include "base/overloaded.h"
#include "wire/coding.h"

namespace gyre::coding {
namespace {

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
    case schema::Request::ORDER:
      return take(from.getOrder());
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
  if (!entry.siblings.empty())
    set_each(to.initSiblingExpiries(count(entry.sibling_expiries)), entry.sibling_expiries, micros_of);
}

Entry take_entry(schema::Reply::Entry::Reader from) {
  return {text(from.getKey()),
          text(from.getValue()),
          take(from.getVersion()),
          wall_time_of(from.getExpires()),
          take_each(from.getSiblings(), text),
          text(from.getContext()),
          term(from.getSort()),
          take_each(from.getSiblingExpiries(), wall_time_of)};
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

void put_compaction(schema::Reply::Compaction::Builder to, const Compaction& compaction) {
  to.setDone(compaction.done);
  to.setProgress(compaction.progress);
  to.setBytesBefore(compaction.bytes_before);
  to.setBytesAfter(compaction.bytes_after);
}

Compaction take_compaction(schema::Reply::Compaction::Reader from) {
  return {from.getDone(), from.getProgress(), from.getBytesBefore(), from.getBytesAfter()};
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
  to.setStaged(status.staged);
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
    case schema::Reply::COMPACTION:
      return take_compaction(from.getCompaction());
    case schema::Reply::STATUS: {
      const auto status = from.getStatus();
      Status taken{
          PeerId{status.getSelf()}, take(status.getState()),        take_each(status.getPeers(), take_peer),
          status.getSettled(),      status.getShareWithoutQuorum(), take_each(status.getNotes(), text),
          status.getStaged()};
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
                 [&](const auto&) { put(to.initOrder(), request.action); },
             },
             request.action);
  std::visit([&](const auto& action) { put_terms(to, action); }, request.action);
}

Request take(schema::Request::Reader from) {
  return {take_action(from),           text(from.getTable()), up_to(Consistency::all, from.getConsistency()),
          Duration(from.getTimeout()), from.getTrace(),       text_if(from.hasSort(), from.getSort())};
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
                 [&](const Compaction& compaction) { put_compaction(to.initCompaction(), compaction); },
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
