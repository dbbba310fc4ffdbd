#include "node/data/router.h"

#include <utility>
#include <vector>

namespace gyre {
namespace {

constexpr Duration kReadPatience = 150ms;

std::string key_of(const Request& request) { return stored_key(TableId::standard, *request.key()); }

}  // namespace

void Router::start(Request request, Instant deadline, ReplyTo reply_to) {
  std::string key = key_of(request);
  if (const Get* get = std::get_if<Get>(&request.action); get != nullptr && get->local) {
    Reply reply = reply_with(replica_.find({.key = std::move(key)}).record);
    if (request.trace) reply.path.push_back({context_.name_of(context_.self()), Hop::Part::answered});
    return reply_to(std::move(reply));
  }
  if (const std::optional<PeerId> to = choose_replica(key)) {
    return forward(*to, std::move(request), deadline, std::move(reply_to));
  }
  coordinator_.start(std::move(key), std::move(request), deadline, std::move(reply_to));
}

// Any peer can coordinate, so with no replica in sight this one does, and can then say just what failed.
std::optional<PeerId> Router::choose_replica(const std::string& key) const {
  const Span& span = context_.view.placement().span_at(key);
  if (span.held_by(context_.self())) return std::nullopt;
  for (const PeerId peer : span.current.peers) {
    if (!context_.gossip.reachable(peer)) continue;
    if (context_.post.has_heard_from(peer)) return peer;
    context_.gossip.ask(peer);
  }
  return std::nullopt;
}

void Router::forward(PeerId to, Request request, Instant deadline, ReplyTo reply_to) {
  const uint64_t id = context_.post.next_id();
  const size_t bytes = sizeof(Pending) + request.bytes();
  bytes_ += bytes;
  pending_.emplace_hint(pending_.end(), id,
                        Pending{to, request.writes() ? std::nullopt : std::optional(request), request.trace,
                                bytes, context_.now(), deadline, std::move(reply_to)});
  // The replica gives up first, so that its more exact error gets back in time.
  request.timeout = std::max<Duration>((deadline - context_.now()) * 9 / 10, 1ms);
  context_.post.send(to, Forward{id, std::make_unique<Request>(std::move(request))});
}

void Router::on(PeerId from, Forward forward, bool first_arrival) {
  Request& request = *forward.request;
  if (request.key() == nullptr || request.fault() || (request.writes() && !first_arrival)) return;
  ReplyTo reply_to = [this, from, id = forward.id](Reply&& reply) {
    context_.post.send(from, Forwarded{id, std::make_unique<Reply>(std::move(reply))});
  };
  if (bytes_in_flight() >= 2 * kBusyBytes) {
    return reply_to(Reply::failure(
        Outcome::unavailable,
        fmt::format("not applied: {} is overloaded. Try again.", context_.name_of(context_.self()))));
  }
  std::string key = key_of(request);
  const Instant deadline = context_.now() + request.timeout;
  coordinator_.start(std::move(key), std::move(request), deadline, std::move(reply_to));
}

void Router::on(Forwarded answer) {
  if (pending_.contains(answer.id)) this->answer(take(answer.id), std::move(*answer.reply));
}

bool Router::has_stalled(const Pending& pending) const {
  if (context_.now() >= pending.deadline) return true;
  if (pending.read)
    return !context_.gossip.reachable(pending.to) || context_.now() >= pending.sent_at + kReadPatience;
  const Health* health = context_.gossip.health(pending.to);
  return health != nullptr && health->liveness != Liveness::alive;
}

void Router::tick() {
  std::vector<uint64_t> stalled;
  for (const auto& [id, pending] : pending_) {
    if (has_stalled(pending)) stalled.push_back(id);
  }
  for (const uint64_t id : stalled) {
    Pending pending = take(id);
    if (pending.read) {
      std::string key = key_of(*pending.read);
      coordinator_.start(std::move(key), std::move(*pending.read), pending.deadline,
                         std::move(pending.reply_to));
    } else {
      answer(pending,
             Reply::failure(Outcome::unknown,
                            fmt::format("outcome unknown: the write was forwarded to {}, which did not "
                                        "answer. Read the key, or write it again.",
                                        context_.name_of(pending.to))));
    }
  }
}

Router::Pending Router::take(uint64_t id) {
  Pending pending = std::move(pending_.extract(id).mapped());
  bytes_ -= pending.bytes;
  return pending;
}

void Router::answer(const Pending& pending, Reply reply) const {
  if (pending.trace)
    reply.path.insert(reply.path.begin(), {context_.name_of(context_.self()), Hop::Part::forwarded});
  pending.reply_to(std::move(reply));
}

}  // namespace gyre
