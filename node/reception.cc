#include "node/reception.h"

#include <algorithm>
#include <utility>

#include "node/cluster/schema.h"

namespace gyre {
namespace {

// A forwarded request has come already, and cannot be pushed back. It is refused only so far past the
// allowance.
constexpr size_t kForwardedBytes = 32 * kMiB;
// For the others' clocks, or for a table that may have just been made through another peer.
constexpr Duration kTimeForNews = 300ms;

}  // namespace

size_t Reception::bytes_in_flight() const {
  return waiting_bytes_ + flows_.router.bytes_in_flight() + flows_.scanner.bytes_in_flight() +
         flows_.aggregator.bytes_in_flight();
}

bool Reception::busy() const { return bytes_in_flight() >= context_.host.allowance().request_bytes; }

void Reception::submit(Request&& request, ReplyTo reply_to) {
  if (free_callers_.empty()) {
    free_callers_.push_back(callers_.size());
    callers_.emplace_back();
  }
  const size_t slot = free_callers_.back();
  free_callers_.pop_back();
  callers_[slot] = {request.action.index(), context_.now(), std::move(reply_to)};
  receive(std::move(request), false, [this, slot](Reply&& reply) {
    const Caller caller = std::move(callers_[slot]);
    free_callers_.push_back(slot);
    traffic_.record(caller.kind, reply.outcome, context_.now() - caller.came_at);
    caller.reply_to(std::move(reply));
  });
}

void Reception::on(PeerId from, Forward forward, bool first_arrival) {
  if (forward.request->key() == nullptr || (forward.request->writes() && !first_arrival)) return;
  ReplyTo reply_to = [this, from, id = forward.id](Reply&& reply) {
    context_.post.send(from, Forwarded{id, std::make_unique<Reply>(std::move(reply))});
  };
  if (bytes_in_flight() >= context_.host.allowance().request_bytes + kForwardedBytes) {
    return reply_to(
        reply_to_write(not_applied(context_.name_of(context_.self()) + " is overloaded. Try again.")));
  }
  receive(std::move(*forward.request), true, std::move(reply_to));
}

void Reception::receive(Request&& request, bool forwarded, ReplyTo&& reply_to) {
  if (auto fault = request.fault()) return reply_to(Reply::failure(Outcome::bad_request, std::move(*fault)));
  const Instant now = context_.now();
  if (try_to_start(request, now, forwarded, reply_to)) return;
  if (waiting_.empty()) context_.gossip.stir();
  waiting_bytes_ += request.bytes();
  waiting_.push_back({std::move(request), now, forwarded, std::move(reply_to)});
}

void Reception::advance() {
  std::erase_if(waiting_, [&](Arrival& arrival) {
    const size_t bytes = arrival.request.bytes();
    const bool started = try_to_start(arrival.request, arrival.came_at, arrival.forwarded, arrival.reply_to);
    waiting_bytes_ -= started ? bytes : 0;
    return started;
  });
}

bool Reception::try_to_start(Request& request, Instant came_at, bool forwarded, ReplyTo& reply_to) {
  const Instant deadline = came_at + request.timeout;
  if (!context_.view.shared_state() || !witness_.cleared()) {
    if (context_.now() < deadline) return false;
    reply_to(Reply::failure(Outcome::unavailable,
                            "this peer is " + (witness_.cleared() ? seeker_.obstacle() : "still starting")));
    return true;
  }
  if (const Audit* audit = std::get_if<Audit>(&request.action)) {
    reply_to(flows_.audits.answer(*audit));
    return true;
  }
  if (const Compact* compact = std::get_if<Compact>(&request.action)) {
    reply_to(flows_.compactor.answer(*compact));
    return true;
  }
  if (request.key() == nullptr && request.selection() == nullptr) {
    flows_.orders.start(std::move(request), deadline, std::move(reply_to));
    return true;
  }

  const Table* table = context_.view.state().table_named(request.table);
  const bool lacks_news =
      table == nullptr || (!context_.clock.agreed() && context_.view.age() < kTimeForNews);
  if (lacks_news && context_.now() < came_at + std::min(kTimeForNews, request.timeout / 2)) return false;
  traffic_.count(context_.now());
  if (table == nullptr) {
    reply_to(Reply::failure(Outcome::bad_request, no_such_table(request.table)));
  } else if (request.key() != nullptr) {
    flows_.router.start(*table, std::move(request), deadline, forwarded, std::move(reply_to));
  } else if (std::holds_alternative<Scan>(request.action)) {
    flows_.scanner.start(*table, std::move(request), deadline, std::move(reply_to));
  } else {
    flows_.aggregator.start(*table, std::move(request), deadline, std::move(reply_to));
  }
  return true;
}

}  // namespace gyre
