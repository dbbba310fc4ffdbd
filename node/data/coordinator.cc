#include "node/data/coordinator.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace gyre {
namespace {

constexpr Stamp kAboveAll{std::numeric_limits<Epoch>::max()};

}  // namespace

void Coordinator::start(std::string key, Request request, Instant deadline, ReplyTo reply_to) {
  const uint64_t id = context_.post.next_id();
  const size_t bytes = sizeof(Operation) + request.bytes();
  bytes_ += bytes;
  auto& operation = operations_[id];
  operation.reset(
      new Operation{{id}, std::move(key), std::move(request), bytes, deadline, std::move(reply_to)});
  begin(*operation, Step::query);
}

void Coordinator::begin(Operation& operation, Step step) {
  operation.step = step;
  operation.ticket.epoch = context_.view.epoch();
  operation.round = Round(context_, context_.view.placement().span_at(operation.key),
                          operation.request.consistency, operation.bytes);
  if (step == Step::store) {
    for (const PeerId peer : operation.round.ask_all_living()) ask(operation, peer);
    return;
  }

  // Our own copy is read first, so that the others need send a value only if theirs is newer.
  operation.holders.clear();
  const Peers peers = operation.round.ask_fewest();
  const bool own = contains(peers, context_.self()) && replica_.serves(operation.ticket);
  if (own && note(operation, context_.self(), replica_.find(question(operation)))) return queried(operation);
  for (const PeerId peer : peers) {
    if (!own || peer != context_.self()) ask(operation, peer);
  }
}

void Coordinator::ask(const Operation& operation, PeerId peer) {
  if (operation.step == Step::query) return context_.post.send(peer, question(operation));
  context_.post.send(peer, Write{operation.ticket, operation.record});
}

Read Coordinator::question(const Operation& operation) const {
  return {operation.ticket, operation.key, operation.request.writes() ? kAboveAll : operation.newest};
}

// Returns whether the query is complete.
bool Coordinator::note(Operation& operation, PeerId from, Found found) {
  if (!operation.round.record_answer(from)) return false;
  if (found.stamp > operation.newest) {
    operation.newest = found.stamp;
    operation.record = std::move(found.record);
    operation.holders.clear();
  }
  if (found.stamp == operation.newest) operation.holders.push_back(from);
  return operation.round.complete();
}

void Coordinator::queried(Operation& operation) {
  if (operation.request.writes()) {
    operation.record = stamp(operation);
  } else if (operation.round.enough(operation.holders)) {
    return succeed(operation);
  }
  begin(operation, Step::store);
}

Record Coordinator::stamp(Operation& operation) {
  const Stamp newest = operation.newest;
  const auto clock =
      static_cast<uint64_t>(std::max<int64_t>(context_.host.wall_time().time_since_epoch().count(), 0));
  const Stamp stamp{std::max(operation.ticket.epoch, newest.epoch), std::max(clock, newest.time + 1),
                    context_.random.next()};
  Put* put = std::get_if<Put>(&operation.request.action);
  if (put == nullptr) return {operation.key, RecordKind::tombstone, stamp};
  return {operation.key, RecordKind::value, stamp, std::string(std::move(put->value))};
}

void Coordinator::on(PeerId from, Found found) {
  Operation* operation = find(found.ticket);
  if (operation == nullptr || operation->step != Step::query) return;
  if (note(*operation, from, std::move(found))) queried(*operation);
}

void Coordinator::on(PeerId from, const Written& written) {
  Operation* operation = find(written.ticket);
  if (operation != nullptr && operation->round.record_answer(from) && operation->round.complete()) {
    succeed(*operation);
  }
}

void Coordinator::on(PeerId from, const Refused& refused) {
  if (Operation* operation = find(refused.ticket)) operation->round.refused(from);
}

void Coordinator::epoch_changed() {
  for (const uint64_t id : ids()) {
    Operation& operation = *operations_.at(id);
    begin(operation, operation.step);
  }
}

void Coordinator::tick() {
  for (const uint64_t id : ids()) {
    Operation& operation = *operations_.at(id);
    if (context_.now() >= operation.deadline || operation.round.hopeless()) {
      fail(operation);
    } else {
      for (const PeerId peer : operation.round.ask_overdue()) ask(operation, peer);
    }
  }
}

void Coordinator::succeed(Operation& operation) {
  finish(operation, operation.request.writes() ? Reply{.result = Entry{.version = operation.record.stamp()}}
                                               : reply_with(operation.record));
}

void Coordinator::fail(Operation& operation) {
  const std::string why = operation.round.shortfall();
  if (!operation.request.writes()) return finish(operation, Reply::failure(Outcome::unavailable, why));
  finish(operation, operation.step == Step::query
                        ? Reply::failure(Outcome::unavailable, "not applied: " + why)
                        : Reply::failure(Outcome::unknown, "outcome unknown: " + why));
}

void Coordinator::finish(Operation& operation, Reply reply) {
  if (operation.request.trace) reply.path = context_.path_through(operation.round.answered());
  const ReplyTo reply_to = std::move(operation.reply_to);
  const uint64_t id = operation.ticket.id;
  bytes_ -= operation.bytes;
  operations_.erase(id);
  reply_to(std::move(reply));
}

Coordinator::Operation* Coordinator::find(Ticket ticket) {
  const auto found = operations_.find(ticket.id);
  return found != operations_.end() && found->second->ticket == ticket ? found->second.get() : nullptr;
}

// A reply may start other operations, so the map cannot be walked while any is given.
std::vector<uint64_t> Coordinator::ids() const {
  std::vector<uint64_t> ids;
  ids.reserve(operations_.size());
  for (const auto& [id, operation] : operations_) ids.push_back(id);
  return ids;
}

Reply reply_with(const Record& record) {
  if (!record || record.view().kind() != RecordKind::value)
    return Reply::failure(Outcome::not_found, "no such key");
  return {.result = Entry{.value = std::string(record.view().value()), .version = record.stamp()}};
}

}  // namespace gyre
