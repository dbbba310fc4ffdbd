#include "node/data/coordinator.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "storage/siblings.h"

namespace gyre {
namespace {

constexpr Duration kFarAhead = 100ms;  // Well beyond what sound clocks differ by.
constexpr size_t kErrandsInBatch = 128;
constexpr size_t kBytesInBatch = 512 * kKiB;  // It ends with the errand that reaches this.
constexpr size_t kBatchesTried = 64;          // For a place in one.

bool are_alike(const ReplicaSet& one, const ReplicaSet& other) {
  return one.quorum == other.quorum && one.peers.size() == other.peers.size() &&
         std::ranges::all_of(one.peers, [&](PeerId peer) { return contains(other.peers, peer); });
}

// A job's answer may not come late, nor its failure much too early.
bool suits(const Batch& batch, const Job& job, const Replicas& replicas, Instant now) {
  return batch.errands.size() < kErrandsInBatch && batch.bytes < kBytesInBatch &&
         batch.consistency == job.consistency && batch.deadline <= job.deadline &&
         job.deadline - batch.deadline <= (job.deadline - now) / 8 &&
         are_alike(batch.replicas->current, replicas.current) &&
         are_alike(batch.replicas->next, replicas.next);
}

}  // namespace

void Coordinator::read(Job job, Done&& done) {
  board(Goal::read, Step::query, {std::move(job), std::move(done)});
}

void Coordinator::write(Job job, Unstamped&& draft, Done&& done) {
  board(Goal::write, Step::query_highest, {std::move(job), std::move(done), std::move(draft)});
}

void Coordinator::spread(Job job, Record record, Done done) {
  store(Goal::spread, {std::move(job), std::move(done), {}, std::move(record), true});
}

void Coordinator::board(Goal goal, Step step, Errand&& errand) {
  const Job& job = errand.job;
  const Replicas& replicas = context_.view.placement().replicas_at(job.key);
  const Epoch epoch = context_.view.epoch();
  const Instant now = context_.now();
  auto recent = boarding_ | std::views::reverse | std::views::take(kBatchesTried);
  const auto found = std::ranges::find_if(recent, [&](const Batch& batch) {
    return batch.goal == goal && batch.step == step && batch.ticket.epoch == epoch &&
           suits(batch, job, replicas, now);
  });
  Batch& batch = found != recent.end()
                     ? *found
                     : boarding_.emplace_back(goal, step, &replicas, job.consistency, job.deadline,
                                              Ticket{context_.post.next_id(), epoch});
  if (step != Step::store) errand.record = {};
  batch.bytes += errand.bytes();
  boarding_bytes_ += errand.bytes();
  // Moving errands costs more than room for them does.
  if (batch.errands.size() == batch.errands.capacity())
    batch.errands.reserve(std::clamp<size_t>(16 * batch.errands.size(), 8, kErrandsInBatch));
  batch.errands.push_back(std::move(errand));
}

// What a read will weigh is known only once it has left. So none leaves while this holds.
bool Coordinator::is_laden() const { return reading_bytes_ >= context_.host.allowance().request_bytes; }

bool Coordinator::depart() {
  bool any = false;
  for (Batch& batch : std::exchange(boarding_, {})) {
    if (batch.reads_keys() && is_laden()) {
      boarding_.push_back(std::move(batch));
    } else {
      any = true;
      launch(std::move(batch));
    }
  }
  return any;
}

void Coordinator::launch(Batch&& boarded) {
  boarding_bytes_ -= boarded.bytes;
  away_bytes_ += boarded.bytes;
  reading_bytes_ += boarded.reads_keys() ? boarded.bytes : 0;
  const Ticket ticket = boarded.ticket;
  Batch& batch = away_.emplace_hint(away_.end(), ticket.id, std::move(boarded))->second;
  batch.round = Round(context_, *batch.replicas, batch.consistency, batch.bytes);
  if (batch.step == Step::store) {
    for (Errand& errand : batch.errands) errand.sent = true;
    for (const PeerId peer : batch.round.ask_all_living()) ask(batch, peer);
    return;
  }

  const PeerId self = context_.self();
  const Peers peers = batch.step == Step::query_any_quorum ? batch.round.ask_any() : batch.round.ask_fewest();
  batch.question = {.ticket = ticket, .to_write = batch.goal == Goal::write};
  const bool own = contains(peers, self) && replica_.would_answer(batch.question);
  if (batch.reads_keys()) claim_own_copies(batch, own);
  if (own) {
    batch.highest = context_.store.highest();
    batch.round.record_answer(self);
    if (batch.round.complete()) return queried(take(ticket.id));
  }
  for (const PeerId peer : peers) {
    if (!own || peer != self) ask(batch, peer);
  }
}

void Coordinator::ask(const Batch& batch, PeerId peer) {
  if (batch.step != Step::store) return context_.post.send(peer, batch.question);
  Write write{batch.ticket};
  write.records.reserve(batch.errands.size());
  for (const Errand& errand : batch.errands) write.records.push_back(errand.record);
  context_.post.send(peer, std::move(write));
}

// Our own copies are read first, so that the others need send a value only if theirs is newer.
void Coordinator::claim_own_copies(Batch& batch, bool holds) {
  std::vector<std::string_view> keys;
  keys.reserve(batch.errands.size());
  for (const Errand& errand : batch.errands) keys.emplace_back(errand.job.key);
  const auto copies = holds ? context_.store.peek(keys) : std::vector<std::optional<RecordView>>(keys.size());

  Read& question = batch.question;
  question.claims.reserve(keys.size());
  question.keys.reserve(keys.size() * keys.front().size());
  for (size_t next = 0, bytes = 0; next < keys.size() && bytes < kBytesInBatch; ++next) {
    Record& record = batch.errands[next].record;
    if (copies[next]) {
      record = Record(verified(*copies[next]));
      bytes += record.bytes().size();
    }
    question.keys += keys[next];
    question.claims.push_back({static_cast<uint32_t>(keys[next].size()), record.stamp()});
  }
  put_off_all_but(question.claims.size(), batch);
}

// The rest begin again, in another batch.
void Coordinator::put_off_all_but(size_t errands, Batch& batch) {
  if (errands < batch.errands.size()) {
    for (Errand& errand : std::span(batch.errands).subspan(errands))
      board(batch.goal, batch.step, std::move(errand));
    batch.errands.resize(errands);
  }
  size_t bytes = 0;
  for (const Errand& errand : batch.errands) bytes += errand.bytes();
  reading_bytes_ += bytes - batch.bytes;
  away_bytes_ += bytes - std::exchange(batch.bytes, bytes);
}

void Coordinator::on(PeerId from, const Found& found) {
  Batch* batch = find(found.ticket);
  if (batch == nullptr || batch->step == Step::store || (batch->reads_keys() && found.answered == 0) ||
      !batch->round.record_answer(from))
    return;
  batch->highest = std::max(batch->highest, found.highest);
  for (const auto& [claim, stamp, record] : found.differences) {
    if (!batch->reads_keys() || claim >= batch->errands.size()) break;
    batch->dissents[claim].emplace_back(from, stamp);
    if (record) batch->errands[claim].record = merge(batch->errands[claim].record, record);
  }
  if (batch->reads_keys() && !found.differences.empty()) put_off_all_but(found.answered, *batch);
  if (batch->round.complete()) queried(take(found.ticket.id));
}

void Coordinator::queried(Batch batch) {
  if (batch.step == Step::query_highest && is_far_ahead(batch.highest)) {
    for (Errand& errand : batch.errands) board(batch.goal, Step::query, std::move(errand));
    return;
  }
  if (batch.reads_keys()) batch.highest = {};
  if (batch.goal == Goal::write) stamp(batch);
  for (uint32_t index = 0; Errand & errand : batch.errands) {
    if (batch.goal == Goal::read && is_on_a_quorum(batch, index++)) {
      finish(errand, batch.round.answered());
    } else {
      store(batch.goal, std::move(errand));
    }
  }
}

// Whether the newest version that a read has seen is.
bool Coordinator::is_on_a_quorum(const Batch& batch, uint32_t errand) {
  const auto dissent = batch.dissents.find(errand);
  if (dissent == batch.dissents.end()) return true;
  Peers holders;
  for (const PeerId peer : batch.round.answered()) {
    const auto said = std::ranges::find(dissent->second, peer, &Batch::Dissent::value_type::first);
    const Stamp& held = said != dissent->second.end() ? said->second : batch.question.claims[errand].known;
    if (held == batch.errands[errand].record.stamp()) holders.push_back(peer);
  }
  return batch.round.enough(holders);
}

bool Coordinator::is_far_ahead(const Stamp& stamp) const {
  return stamp > Stamp{context_.view.epoch(), micros_of(context_.clock.now() + kFarAhead)};
}

// Stamps rise from one write to the next, which is all that orders those at consistency one.
void Coordinator::stamp(Batch& batch) {
  const Stamp now{batch.ticket.epoch, micros_of(context_.clock.now())};
  last_stamp_ = is_far_ahead(last_stamp_) ? now : std::max(last_stamp_, now);
  const uint64_t origin = context_.random.next();
  for (uint64_t earlier = 0; Errand & errand : batch.errands) {
    const Stamp newest = std::max(batch.highest, errand.record.stamp());
    const Stamp below = std::max(newest, last_stamp_);
    const Stamp stamp{below.epoch, below.time + 1, origin + earlier++};
    if (!errand.record || errand.record.stamp() <= last_stamp_) last_stamp_ = stamp;
    const Unstamped draft = std::move(errand.draft);
    errand.record = Record(errand.job.key, draft.kind, stamp, draft.value, {draft.expires});
  }
}

void Coordinator::store(Goal goal, Errand&& errand) {
  if (goal == Goal::read ? !poster_.may_lack_entries(errand.record) : !poster_.has_entries(errand.record))
    return board(goal, Step::store, std::move(errand));
  const auto waiting = std::make_shared<Errand>(std::move(errand));
  poster_.post(waiting->record, waiting->job.deadline,
               [this, goal, waiting, epoch = context_.view.epoch()](Result&& posted) {
                 if (epoch != context_.view.epoch())
                   return carry_over(goal, Step::store, std::move(*waiting));
                 if (posted.outcome == Outcome::done) return board(goal, Step::store, std::move(*waiting));
                 finish(*waiting, {}, failure(goal, *waiting, posted.error));
               });
}

void Coordinator::on(PeerId from, const Written& written) {
  Batch* waiting = find(written.ticket);
  if (waiting == nullptr || !waiting->round.record_answer(from) || !waiting->round.complete()) return;
  for (Batch batch = take(written.ticket.id); Errand & errand : batch.errands)
    finish(errand, batch.round.answered());
}

void Coordinator::on(PeerId from, const Refused& refused) {
  Batch* batch = find(refused.ticket);
  if (batch == nullptr) return;
  batch->round.refused(from);
  batch->refused = true;
}

// Other flows may have begun some in the new epoch already.
void Coordinator::epoch_changed() {
  std::vector<Batch> old;
  while (!away_.empty()) old.push_back(take(away_.begin()->first));
  for (Batch& batch : std::exchange(boarding_, {})) {
    const bool is_old = batch.ticket.epoch != context_.view.epoch();
    boarding_bytes_ -= is_old ? batch.bytes : 0;
    (is_old ? old : boarding_).push_back(std::move(batch));
  }
  for (Batch& batch : old) {
    for (Errand& errand : batch.errands) carry_over(batch.goal, batch.step, std::move(errand));
  }
}

void Coordinator::carry_over(Goal goal, Step step, Errand&& errand) {
  if (!context_.view.has_table_of(errand.job.key)) {
    finish(errand, {}, table_was_dropped());
  } else if (goal == Goal::read || step != Step::store) {
    board(goal, goal == Goal::read ? Step::query : Step::query_highest, std::move(errand));
  } else if (goal == Goal::write && errand.record.stamp().epoch >= context_.view.state().purge.fence) {
    store(goal, std::move(errand));
  } else {
    finish(errand, {},
           failure(goal, errand, "the cluster changed before enough replicas had answered. Try again."));
  }
}

void Coordinator::tick() {
  const Instant now = context_.now();
  for (auto next = away_.begin(); next != away_.end();) {
    auto& [id, batch] = *next++;
    if (now >= batch.deadline || batch.round.hopeless(batch.goal != Goal::read)) {
      const std::string why = batch.round.shortfall();
      fail_all(take(id), why);
    } else if (batch.goal == Goal::read && batch.step == Step::store && batch.refused) {
      // Disks may be full, and another quorum may agree as it is.
      for (Errand& errand : take(id).errands) board(Goal::read, Step::query_any_quorum, std::move(errand));
    } else {
      for (const PeerId peer : batch.round.ask_overdue()) ask(batch, peer);
    }
  }
  if (!is_laden()) return;
  for (Batch& batch : std::exchange(boarding_, {})) {
    if (now < batch.deadline) {
      boarding_.push_back(std::move(batch));
    } else {
      boarding_bytes_ -= batch.bytes;
      fail_all(std::move(batch), context_.name_of(context_.self()) + " is overloaded. Try again.");
    }
  }
}

void Coordinator::fail_all(Batch batch, const std::string& why) {
  if (is_far_ahead(batch.highest)) batch.highest = {};
  if (batch.goal == Goal::write && batch.step != Step::store) stamp(batch);
  for (Errand& errand : batch.errands)
    finish(errand, batch.round.answered(), failure(batch.goal, errand, why));
}

Result Coordinator::failure(Goal goal, const Errand& errand, const std::string& why) {
  if (goal == Goal::read) return {Outcome::unavailable, why};
  return errand.sent ? outcome_unknown(why) : not_applied(why);
}

void Coordinator::finish(Errand& errand, const Peers& answered, Result result) const {
  if (errand.job.trace) result.path = context_.path_through(answered);
  result.record = std::move(errand.record);
  errand.done(std::move(result));
}

Batch* Coordinator::find(Ticket ticket) {
  const auto found = away_.find(ticket.id);
  return found != away_.end() && found->second.ticket == ticket ? &found->second : nullptr;
}

Batch Coordinator::take(uint64_t id) {
  Batch batch = std::move(away_.extract(id).mapped());
  away_bytes_ -= batch.bytes;
  reading_bytes_ -= batch.reads_keys() ? batch.bytes : 0;
  return batch;
}

}  // namespace gyre
