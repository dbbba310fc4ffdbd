#include "node/data/router.h"

#include <stdexcept>
#include <utility>
#include <vector>

namespace gyre {
namespace {

constexpr Duration kReadPatience = 150ms;
constexpr Duration kFormerMemberPatience = 500ms;

}  // namespace

void Router::start(const Table& table, Request&& request, Instant deadline, bool forwarded,
                   ReplyTo reply_to) {
  Job job{{}, request.consistency, deadline, request.trace};
  try {
    job.key = stored_key(table.id, *request.key(), sort_term(table, request.sort));
  } catch (const std::invalid_argument& error) {
    return reply_to(Reply::failure(Outcome::bad_request, error.what()));
  }
  if (!forwarded)
    context_.thermometer.count(job.key, request.writes() ? Thermometer::Use::write : Thermometer::Use::read);
  if (const Get* get = std::get_if<Get>(&request.action); get != nullptr && get->local) {
    Result own{.record = context_.store.copy_of(job.key)};
    if (job.trace) own.path.push_back({context_.name_of(context_.self()), Hop::Part::answered});
    return reply_to(reply_to_get(std::move(own), context_.clock.now()));
  }
  if (const std::optional<PeerId> to = forwarded ? std::nullopt : choose_replica(table, job, request)) {
    return forward(*to, std::move(job), std::move(request), std::move(reply_to));
  }
  executor_.start(std::move(job), std::move(request), std::move(reply_to));
}

// Any peer can coordinate, so with no replica in sight this one does, and can then say just what failed.
std::optional<PeerId> Router::choose_replica(const Table& table, const Job& job,
                                             const Request& request) const {
  const Replicas& span = context_.view.placement().replicas_at(job.key);
  if (span.held_by(context_.self()) && !request.conditional()) return std::nullopt;
  if (job.consistency == Consistency::one && request.writes() && table.conflicts != Conflicts::keep)
    return std::nullopt;
  for (const PeerId peer : span.current.peers) {
    if (peer == context_.self()) break;
    if (!context_.gossip.reachable(peer)) continue;
    if (context_.post.boot_of(peer) != 0) return peer;
    context_.gossip.ask(peer);
  }
  return std::nullopt;
}

void Router::forward(PeerId to, Job job, Request request, ReplyTo reply_to) {
  const uint64_t id = context_.post.next_id();
  const size_t bytes = sizeof(Pending) + request.bytes();
  bytes_ += bytes;
  // The replica gives up first, so that its more exact error gets back in time.
  request.timeout = std::max<Duration>((job.deadline - context_.now()) * 9 / 10, 1ms);
  pending_.emplace_hint(pending_.end(), id,
                        Pending{to, context_.post.boot_of(to), std::move(job), request.writes(), bytes,
                                context_.now(), std::move(reply_to)});
  context_.post.send(to, Forward{id, std::make_unique<Request>(std::move(request))});
}

void Router::on(Forwarded answer) {
  if (pending_.contains(answer.id)) this->answer(take(answer.id), std::move(*answer.reply));
}

void Router::link_failed(PeerId peer) {
  for (auto& [id, pending] : pending_) {
    if (pending.to == peer) pending.boot = 0;
  }
}

bool Router::has_stalled(const Pending& pending) const {
  const Instant now = context_.now();
  if (now >= pending.job.deadline || pending.boot != context_.post.boot_of(pending.to)) return true;
  if (!pending.writes)
    return !context_.gossip.reachable(pending.to) || now >= pending.sent_at + kReadPatience;
  const Health* health = context_.gossip.health(pending.to);
  return health != nullptr ? health->liveness != Liveness::alive
                           : now >= pending.sent_at + kFormerMemberPatience;
}

void Router::tick() {
  std::vector<uint64_t> stalled;
  for (const auto& [id, pending] : pending_) {
    if (has_stalled(pending)) stalled.push_back(id);
  }
  for (const uint64_t id : stalled) {
    Pending pending = take(id);
    if (pending.writes) {
      answer(pending, reply_to_write(outcome_unknown(fmt::format(
                          "the write was forwarded to {}, which did not answer. Read the key to find out.",
                          context_.name_of(pending.to)))));
    } else {
      executor_.start(std::move(pending.job), {Get{}}, std::move(pending.reply_to));
    }
  }
}

Router::Pending Router::take(uint64_t id) {
  Pending pending = std::move(pending_.extract(id).mapped());
  bytes_ -= pending.bytes;
  return pending;
}

void Router::answer(const Pending& pending, Reply reply) const {
  if (pending.job.trace)
    reply.path.insert(reply.path.begin(), {context_.name_of(context_.self()), Hop::Part::forwarded});
  pending.reply_to(std::move(reply));
}

}  // namespace gyre
