#include "node/data/coordinator.h"

#include <algorithm>
#include <utility>

#include "storage/siblings.h"

namespace gyre {

void Coordinator::read(Job job, Done done) { begin(Goal::read, std::move(job), {}, std::move(done)); }

void Coordinator::write(Job job, Unstamped draft, Done done) {
  begin(Goal::write, std::move(job), std::move(draft), std::move(done));
}

void Coordinator::begin(Goal goal, Job job, Unstamped draft, Done done) {
  const size_t hash = std::hash<std::string>()(job.key) + static_cast<size_t>(goal);
  Departure& departure = departures_[hash % departures_.size()];
  if (departure.hash == hash && departure.turn == context_.post.turn()) {
    Operation* shared = find({departure.id, context_.view.epoch()});
    if (shared != nullptr && may_ride(*shared, goal, job)) {
      shared->draft = std::move(draft);
      shared->riders.push_back(std::exchange(shared->done, std::move(done)));
      return weigh(*shared);
    }
  }
  Operation& operation =
      admit(std::make_unique<Operation>(goal, std::move(job), std::move(done), std::move(draft)));
  departure = {hash, context_.post.turn(), operation.ticket.id};
  if (goal == Goal::write) operation.newest = {context_.view.epoch(), micros_of(context_.clock.now())};
  query(operation);
}

// A rider's answer may not come late, nor its failure much too early.
bool Coordinator::may_ride(const Operation& operation, Goal goal, const Job& job) const {
  const Job& own = operation.job;
  return operation.goal == goal && operation.step == Step::query && own.key == job.key &&
         own.consistency == job.consistency && job.consistency != Consistency::one &&
         own.trace == job.trace && own.deadline <= job.deadline &&
         job.deadline - own.deadline <= (job.deadline - context_.now()) / 8;
}

void Coordinator::spread(Job job, Record record, Done done) {
  store(admit(std::make_unique<Operation>(Goal::spread, std::move(job), std::move(done), Unstamped(),
                                          std::move(record))));
}

Coordinator::Operation& Coordinator::admit(std::unique_ptr<Operation> operation) {
  weigh(*operation);
  const uint64_t id = operation->ticket.id = context_.post.next_id();
  return *(operations_[id] = std::move(operation));
}

void Coordinator::weigh(Operation& operation) {
  const size_t bytes = sizeof(Operation) * (1 + operation.riders.size()) + operation.job.key.size() +
                       operation.draft.value.size() +
                       (operation.record ? operation.record.bytes().size() : 0);
  bytes_ += bytes - std::exchange(operation.bytes, bytes);
}

void Coordinator::open_round(Operation& operation, Step step) {
  operation.step = step;
  operation.store_refused = false;
  operation.ticket.epoch = context_.view.epoch();
  operation.round = Round(context_, context_.view.placement().span_at(operation.job.key),
                          operation.job.consistency, operation.bytes);
}

// Our own copy is read first, so that the others need send a value only if theirs is newer.
void Coordinator::query(Operation& operation, bool any_quorum) {
  open_round(operation, Step::query);
  const Peers peers = any_quorum ? operation.round.ask_any() : operation.round.ask_fewest();
  const Read first = question(operation);
  const bool own = contains(peers, context_.self()) && replica_.would_answer(first);
  if (own && note(operation, context_.self(), replica_.find(first))) return queried(operation);
  for (const PeerId peer : peers) {
    if (!own || peer != context_.self()) ask(operation, peer);
  }
}

// Under a new id, so that no answer to the old questions counts.
void Coordinator::query_again(Operation& operation, bool any_quorum) {
  std::unique_ptr<Operation> owned = std::move(operations_.at(operation.ticket.id));
  operations_.erase(operation.ticket.id);
  operation.holders.clear();
  if (operation.goal == Goal::read) {
    operation.newest = {};
    operation.record = {};
  }
  query(admit(std::move(owned)), any_quorum);
}

void Coordinator::store(Operation& operation) {
  const Record& record = operation.record;
  if (operation.goal == Goal::read ? !poster_.may_lack_entries(record) : !poster_.has_entries(record))
    return send(operation);
  open_round(operation, Step::post);
  poster_.post(record, operation.job.deadline, [this, ticket = operation.ticket](Result&& result) {
    Operation* waiting = ticket.epoch == context_.view.epoch() ? find(ticket) : nullptr;
    if (waiting != nullptr) result.outcome == Outcome::done ? send(*waiting) : fail(*waiting, result.error);
  });
}

void Coordinator::send(Operation& operation) {
  open_round(operation, Step::store);
  operation.sent = true;
  for (const PeerId peer : operation.round.ask_all_living()) ask(operation, peer);
}

void Coordinator::ask(const Operation& operation, PeerId peer) {
  if (operation.step == Step::query) return context_.post.send(peer, question(operation));
  context_.post.send(peer, Write{operation.ticket, operation.record});
}

Read Coordinator::question(const Operation& operation) {
  return {operation.ticket, operation.job.key, operation.newest, operation.goal == Goal::write};
}

// Returns whether the query is complete.
bool Coordinator::note(Operation& operation, PeerId from, const Found& found) {
  if (!operation.round.record_answer(from)) return false;
  if (found.record) {
    operation.record = merge(operation.record, found.record);
    weigh(operation);
  }
  const Stamp newest = operation.record ? operation.record.stamp() : std::max(operation.newest, found.stamp);
  if (std::exchange(operation.newest, newest) != newest) operation.holders.clear();
  if (found.stamp == newest) operation.holders.push_back(from);
  return operation.round.complete();
}

void Coordinator::queried(Operation& operation) {
  if (operation.goal == Goal::write) {
    stamp(operation);
  } else if (operation.round.enough(operation.holders)) {
    return finish(operation);
  }
  store(operation);
}

void Coordinator::stamp(Operation& operation) {
  const Stamp newest = operation.newest;
  const Stamp stamp{std::max(operation.ticket.epoch, newest.epoch),
                    std::max(micros_of(context_.clock.now()), newest.time + 1),
                    std::max<uint64_t>(context_.random.next(), operation.riders.size())};
  const Unstamped draft = std::move(operation.draft);
  operation.record = Record(operation.job.key, draft.kind, stamp, draft.value, {draft.expires});
}

void Coordinator::on(PeerId from, const Found& found) {
  Operation* operation = find(found.ticket);
  if (operation == nullptr || operation->step != Step::query) return;
  if (note(*operation, from, found)) queried(*operation);
}

void Coordinator::on(PeerId from, const Written& written) {
  Operation* operation = find(written.ticket);
  if (operation != nullptr && operation->round.record_answer(from) && operation->round.complete())
    finish(*operation);
}

void Coordinator::on(PeerId from, const Refused& refused) {
  Operation* operation = find(refused.ticket);
  if (operation == nullptr) return;
  operation->round.refused(from);
  operation->store_refused = operation->step == Step::store;
}

void Coordinator::epoch_changed() {
  for_each_operation([this](Operation& operation) {
    if (operation.ticket.epoch == context_.view.epoch()) return;  // Another flow has just begun it.
    if (!context_.view.has_table_of(operation.job.key)) {
      finish(operation, table_was_dropped());
    } else if (operation.goal == Goal::read || operation.step == Step::query) {
      query_again(operation, false);
    } else if (operation.goal == Goal::write &&
               operation.record.stamp().epoch >= context_.view.state().purge.fence) {
      store(operation);
    } else {
      fail(operation, "the cluster changed before enough replicas had answered. Try again.");
    }
  });
}

void Coordinator::tick() {
  for_each_operation([this](Operation& operation) {
    if (operation.step == Step::post) return;
    if (context_.now() >= operation.job.deadline || operation.round.hopeless(operation.goal != Goal::read)) {
      fail(operation, operation.round.shortfall());
    } else if (operation.goal == Goal::read && operation.store_refused) {
      query_again(operation, true);  // Disks may be full, and another quorum may agree as it is.
    } else {
      for (const PeerId peer : operation.round.ask_overdue()) ask(operation, peer);
    }
  });
}

void Coordinator::fail(Operation& operation, const std::string& why) {
  if (operation.goal == Goal::read) return finish(operation, {Outcome::unavailable, why});
  if (operation.sent) return finish(operation, outcome_unknown(why));
  if (operation.step == Step::query) stamp(operation);
  finish(operation, not_applied(why));
}

void Coordinator::finish(Operation& operation, Result result) {
  if (operation.job.trace) result.path = context_.path_through(operation.round.answered());
  result.record = std::move(operation.record);
  const Done done = std::move(operation.done);
  const std::vector<Done> riders = std::move(operation.riders);
  const bool overwritten = operation.goal == Goal::write && result.record;
  const uint64_t id = operation.ticket.id;
  bytes_ -= operation.bytes;
  operations_.erase(id);
  for (size_t later = riders.size(); const Done& rider : riders) {
    Result own = result;
    if (overwritten) {
      Stamp stamp = result.record.stamp();
      stamp.origin -= later--;
      own.record = Record(result.record.key(), RecordKind::tombstone, stamp);
    }
    rider(std::move(own));
  }
  done(std::move(result));
}

Coordinator::Operation* Coordinator::find(Ticket ticket) {
  const auto found = operations_.find(ticket.id);
  return found != operations_.end() && found->second->ticket == ticket ? found->second.get() : nullptr;
}

// One operation's end may start or end others, so the map cannot be walked while any ends.
void Coordinator::for_each_operation(const std::function<void(Operation&)>& visit) {
  std::vector<uint64_t> ids;
  ids.reserve(operations_.size());
  for (const auto& [id, operation] : operations_) ids.push_back(id);
  for (const uint64_t id : ids) {
    if (const auto found = operations_.find(id); found != operations_.end()) visit(*found->second);
  }
}

}  // namespace gyre
