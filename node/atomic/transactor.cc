#include "node/atomic/transactor.h"

#include <algorithm>
#include <utility>

#include "node/atomic/effects.h"
#include "storage/siblings.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr size_t kMaxBatch = 128;
constexpr int kLongestBackOff = 5;  // In ticks.

bool any(const auto& callers, const auto& test) { return std::ranges::any_of(callers, test); }

}  // namespace

void Transactor::start(Job job, Request request, ReplyTo reply_to) {
  enqueue({std::move(job), std::move(request), std::move(reply_to)});
}

void Transactor::conclude(Job job, ReplyTo reply_to) {
  enqueue({std::move(job), {Get{}}, std::move(reply_to), true});
}

void Transactor::enqueue(Caller caller) {
  // The key's value is held as a version and in a proposal, and our own copy tells how large it is.
  const std::optional<RecordView> own = context_.store.find(caller.job.key);
  caller.bytes = sizeof(Line) + caller.request.bytes() + (own ? 2 * own->body().size() : 0);
  bytes_ += caller.bytes;
  const auto [entry, is_new] = lines_.try_emplace(caller.job.key);
  if (is_new) entry->second = std::make_unique<Line>(caller.job.key);
  Line& line = *entry->second;
  line.waiting.push_back(std::move(caller));
  if (is_new) next_batch(line);
}

void Transactor::next_batch(Line& line) {
  line.batch = Batch();
  line.batch.id = context_.post.next_id();
  if (!line.waiting.empty()) return prepare(line);
  by_ticket_.erase(line.ticket.id);
  lines_.erase(lines_.find(line.key));
}

// A caller must be in the batch before its prepare, or it could be given a version from before it came.
void Transactor::prepare(Line& line) {
  Batch& batch = line.batch;
  for (; batch.proposed_in == 0 && !line.waiting.empty() && batch.callers.size() < kMaxBatch &&
         batch.effect_bytes < kMaxValueBytes;
       line.waiting.pop_front()) {
    if (!batch.callers.empty() &&
        line.waiting.front().job.consistency != batch.callers.front().job.consistency)
      break;
    batch.effect_bytes += largest_effect(line.waiting.front().request);
    batch.callers.push_back(std::move(line.waiting.front()));
  }
  last_ballot_time_ = std::max(last_ballot_time_ + 1, micros_of(context_.clock.now()));
  batch.ballot = {context_.view.epoch(), last_ballot_time_, context_.random.next()};
  batch.version = batch.proposal = {};
  batch.holders.clear();
  begin(line, Step::prepare);
}

void Transactor::begin(Line& line, Step step) {
  Batch& batch = line.batch;
  by_ticket_.erase(line.ticket.id);
  line.ticket = {context_.post.next_id(), context_.view.epoch()};
  by_ticket_[line.ticket.id] = &line;
  batch.step = step;
  batch.round =
      Round(context_, context_.view.placement().replicas_at(line.key), batch.callers.front().job.consistency,
            batch.version ? batch.version.bytes().size() : 0);
  for (const PeerId peer : step == Step::prepare ? batch.round.ask_fewest() : batch.round.ask_all_living())
    ask(line, peer);
}

void Transactor::ask(const Line& line, PeerId peer) {
  const Batch& batch = line.batch;
  if (batch.step == Step::prepare)
    return context_.post.send(peer, Prepare{line.ticket, line.key, batch.ballot});
  if (batch.step == Step::accept) return context_.post.send(peer, Accept{line.ticket, batch.proposal});
  context_.post.send(peer, Write{line.ticket, {batch.version}});
}

void Transactor::on(PeerId from, const Promise& promise) {
  Line* line = find(promise.ticket);
  if (line == nullptr) return;
  Batch& batch = line->batch;
  if (const Stamp highest = std::max(promise.ballot, promise.accepted.stamp()); highest > batch.ballot) {
    return rejected(*line, highest);
  }
  if (!batch.round.record_answer(from)) return;
  // State from before the horizon counts as gone, whether or not this replica has got round to dropping it.
  if (promise.accepted.stamp().epoch >= context_.view.state().purge.horizon)
    batch.proposal = merge(batch.proposal, promise.accepted);
  if (promise.version.stamp() > batch.version.stamp()) {
    batch.version = promise.version;
    batch.holders.clear();
  }
  if (promise.version.stamp() == batch.version.stamp()) batch.holders.push_back(from);
  if (batch.round.complete()) propose(*line);
}

void Transactor::rejected(Line& line, const Stamp& higher) {
  last_ballot_time_ = std::max(last_ballot_time_, higher.time);
  Batch& batch = line.batch;
  if (batch.rejections++ == 0) return prepare(line);
  batch.step = Step::back_off;
  batch.resume_at =
      context_.now() +
      context_.random.between(0ms, kTickInterval * std::min(batch.rejections - 1, kLongestBackOff));
}

void Transactor::propose(Line& line) {
  Batch& batch = line.batch;
  const ClusterState& state = context_.view.state();
  const Stamp stored = batch.version.stamp();
  Proposal proposal = batch.proposal ? decode_proposal(batch.proposal.view().value()).value() : Proposal();
  batch.version = merge(batch.version, proposal.version);

  std::vector<Proposal::Batch>& batches = proposal.last_batches;
  const auto own = std::ranges::find(batches, context_.self(), &Proposal::Batch::proposer);
  if (own != batches.end() && own->id == batch.id) {
    batch.effects = own->effects;
  } else {
    if (batch.version && context_.clock.has_passed(batch.version.view().expires()) &&
        !context_.clock.agreed()) {
      return fail_batch(line, "no other member's clock is known yet, to tell whether the key has expired.");
    }
    const Terms terms{line.key, context_.clock.now(), *state.find(table_at(line.key)), state.epoch,
                      state.purge.horizon};
    batch.base = batch.version;
    expire(batch.version, terms);
    batch.effects.clear();
    for (const Caller& caller : batch.callers)
      batch.effects.push_back(apply(batch.version, caller.request, terms));
    std::erase_if(batches, [&](const auto& each) {
      return each.proposer == context_.self() || each.epoch < state.purge.fence;
    });
    batches.push_back({context_.self(), batch.id, state.epoch, batch.effects});
  }

  // If a quorum already holds the result, all this has been no more than a read.
  if (batch.version.stamp() != stored) batch.holders.clear();
  if (batch.proposed_in == 0 && batch.round.enough(batch.holders) &&
      !any(batch.callers, &Caller::concludes)) {
    return succeed(line);
  }
  const bool first_proposal = batch.proposed_in == 0;
  if (first_proposal) batch.proposed_in = state.epoch;
  proposal.version = batch.version;
  batch.proposal = Record(proposal_key(line.key), RecordKind::proposal, batch.ballot, encode_note(proposal));
  poster_.has_entries(batch.version) ? post(line, first_proposal) : begin(line, Step::accept);
}

void Transactor::post(Line& line, bool first_proposal) {
  line.batch.step = Step::post;
  Instant deadline{};
  for (const Caller& caller : line.batch.callers) deadline = std::max(deadline, caller.job.deadline);
  poster_.post(line.batch.version, deadline, [this, id = line.ticket.id, first_proposal](Result&& result) {
    const auto found = by_ticket_.find(id);
    if (found == by_ticket_.end()) return;
    Line& waiting = *found->second;
    if (result.outcome == Outcome::done) return begin(waiting, Step::accept);
    if (first_proposal) waiting.batch.proposed_in = 0;
    fail_batch(waiting, result.error);
  });
}

void Transactor::on(PeerId from, const Written& written) {
  Line* line = find(written.ticket);
  if (line == nullptr || !line->batch.round.record_answer(from) || !line->batch.round.complete()) return;
  line->batch.step == Step::accept ? accepted(*line) : succeed(*line);
}

void Transactor::accepted(Line& line) {
  if (!line.batch.version || line.batch.round.enough(line.batch.holders)) return succeed(line);
  begin(line, Step::commit);
}

void Transactor::on(PeerId from, const Refused& refused) {
  if (Line* line = find(refused.ticket)) line->batch.round.refused(from);
}

void Transactor::succeed(Line& line) {
  Batch& batch = line.batch;
  poster_.retire(batch.base, batch.version.stamp());
  for (size_t index = 0; index < batch.callers.size(); ++index) {
    Caller& caller = batch.callers[index];
    // Only a later proposal may find that the result has expired.
    Reply reply = caller.request.writes() ? reply_for(batch.effects[index], caller.request)
                                          : reply_to_get({.record = batch.version}, WallTime::min());
    if (auto* entry = std::get_if<Entry>(&reply.result)) entry->sort = sort_part(line.key);
    if (caller.job.trace) reply.path = context_.path_through(batch.round.answered());
    answer(caller, std::move(reply));
  }
  next_batch(line);
}

void Transactor::fail(Line& line, Caller& caller, const std::string& why) {
  if (!context_.view.has_table_of(line.key)) return answer(caller, reply_to_write(table_was_dropped()));
  if (!caller.request.writes()) return answer(caller, Reply::failure(Outcome::unavailable, why));
  const bool in_batch = any(line.batch.callers, [&](const Caller& each) { return &each == &caller; });
  answer(caller,
         reply_to_write(in_batch && line.batch.proposed_in != 0 ? outcome_unknown(why) : not_applied(why)));
}

void Transactor::fail_batch(Line& line, const std::string& why) {
  for (Caller& caller : line.batch.callers) fail(line, caller, why);
  next_batch(line);
}

void Transactor::answer(Caller& caller, Reply reply) {
  if (!caller.reply_to) return;
  bytes_ -= caller.bytes;
  std::exchange(caller.reply_to, nullptr)(std::move(reply));
}

void Transactor::epoch_changed() {
  for (Line* line : lines()) {
    const Epoch proposed_in = line->batch.proposed_in;
    if (!context_.view.has_table_of(line->key)) {
      for (Caller& caller : std::exchange(line->waiting, {})) fail(*line, caller, {});
      fail_batch(*line, {});
    } else if (proposed_in != 0 && proposed_in < context_.view.state().purge.fence) {
      fail_batch(*line, "the cluster changed before enough replicas had answered.");
    } else {
      prepare(*line);
    }
  }
}

void Transactor::tick() {
  const Instant now = context_.now();
  const auto answered = [](const Caller& caller) { return !caller.reply_to; };
  for (Line* line : lines()) {
    Batch& batch = line->batch;
    const bool hopeless = batch.round.hopeless(true);
    const auto give_up_if_late = [&](Caller& caller) {
      const bool doomed = hopeless && caller.job.consistency == batch.callers.front().job.consistency;
      if (answered(caller) || (now < caller.job.deadline && !doomed)) return;
      fail(*line, caller,
           batch.rejections > 1 && !hopeless ? "other peers kept writing this key at the same time."
                                             : batch.round.shortfall());
    };
    std::ranges::for_each(line->waiting, give_up_if_late);
    std::ranges::for_each(batch.callers, give_up_if_late);
    std::erase_if(line->waiting, answered);
    if (batch.proposed_in == 0) std::erase_if(batch.callers, answered);

    if (std::ranges::all_of(batch.callers, answered)) {
      next_batch(*line);
    } else if (batch.awaits_replicas()) {
      for (const PeerId peer : batch.round.ask_overdue()) ask(*line, peer);
    } else if (batch.step == Step::back_off && now >= batch.resume_at) {
      prepare(*line);
    }
  }
}

Transactor::Line* Transactor::find(Ticket ticket) {
  const auto found = by_ticket_.find(ticket.id);
  return found != by_ticket_.end() && found->second->batch.awaits_replicas() ? found->second : nullptr;
}

std::vector<Transactor::Line*> Transactor::lines() const {
  std::vector<Line*> lines;
  for (const auto& [id, line] : by_ticket_) lines.push_back(line);
  return lines;
}

}  // namespace gyre
