#include "node/doors/http/door.h"

#include <algorithm>

#include <fmt/core.h>

#include "node/doors/http/guard.h"

namespace gyre::http {
namespace {

// With this much unsent, nothing more is done for a client until it has read some.
constexpr size_t kMaxUnsentBytes = 256 * kKiB;

}  // namespace

Door::Step Door::next_step() const {
  if (ended_) return Step::discard;
  if (call_ && call_->responder.done())
    return exchange_ && exchange_->awaiting_replies() ? Step::wait : Step::finish;
  if (connection_.unsent_bytes() >= kMaxUnsentBytes) return Step::wait;
  if (!exchange_) return Step::read_head;
  if (backend_->busy()) return Step::wait;
  if (exchange_->can_advance()) return Step::advance;
  return !call_->reader.done() && exchange_->wants_body() ? Step::read_body : Step::wait;
}

size_t Door::hear(std::string_view input) {
  const size_t offered = input.size();
  for (bool going = true; going;) {
    const Step step = next_step();
    if (step == Step::wait || step == Step::discard) break;
    if (step == Step::finish) {
      finish();
      continue;
    }
    if (!call_) {
      // Some clients end a body with a line break that is no part of it.
      input.remove_prefix(std::min(input.find_first_not_of("\r\n"), input.size()));
      if (input.empty()) break;
      has_begun_ = true;
      call_.emplace(connection_, *backend_);
      if (winding_down_) call_->responder.make_last();
    }
    call_->attempt([&] { going = take(step, input); });
  }
  return offered - input.size();
}

bool Door::take(Step step, std::string_view& input) {
  if (step == Step::read_head) return read_head(input);
  if (step == Step::read_body) return read_body(input);
  exchange_->advance();
  return true;
}

bool Door::read_head(std::string_view& input) {
  if (!call_->reader.read_head(input)) return false;
  begin();
  return true;
}

void Door::begin() {
  const Head& head = call_->head();
  if (!head.host && !head.old) throw Problem(400, "an HTTP/1.1 request needs a Host header");
  const Target target = split_target(head.target);
  route_ = find_route(*call_, target.path);
  if (route_ == nullptr) return;
  if (came_too_late_ && route_->handler != get_health)
    throw Problem(503, "this peer is stopping. Try another");
  if (!route_->open) {
    const std::optional<std::string_view> host = target.authority ? target.authority : head.host;
    // Under TLS a browser has checked the name against the certificate, so it cannot be a stranger's.
    if (host && !backend_->needs_token()) refuse_foreign_name(*host, backend_->address());
    refuse_foreign_page(head, host.value_or(backend_->address()));
  }
  if (route_->handler != get_health && route_->handler != get_readiness) require_token(head);
  if (route_->streams && head.old)
    throw Problem(505,
                  "a streamed answer needs HTTP/1.1, since in HTTP/1.0 one that is cut short looks whole");
  if (!route_->open) call_->parameters = Parameters(split_query(target.query), route_->parameters);
  if ((head.if_match || head.if_none_match) && route_->method != "GET" && route_->handler != put_key &&
      route_->handler != delete_key)
    throw Problem(400, "only a PUT or a DELETE of a key can have a condition");
  limit_body(head.content_length);
  exchange_ = route_->handler(*call_);
  if (exchange_ && head.expects_continue && !call_->reader.done()) call_->responder.invite_body();
}

void Door::require_token(const Head& head) {
  if (!backend_->needs_token()) return;
  const std::optional<Denial> denial = backend_->admit(token_in(head));
  admitted_ = admitted_ || !denial;
  if (!denial) return;
  if (denial->kind == Denial::Kind::too_early) throw Problem(503, denial->why);
  throw Problem(401, denial->why + ". Send `Authorization: Bearer TOKEN`, or give a token as the password");
}

bool Door::read_body(std::string_view& input) {
  const size_t offered = input.size();
  const std::string_view piece = call_->reader.read_body(input);
  limit_body(body_bytes_ += piece.size());
  if (!piece.empty()) exchange_->take_body(piece);
  return input.size() < offered;
}

void Door::limit_body(uint64_t bytes) const {
  if (bytes <= route_->max_body_bytes) return;
  if (route_->max_body_bytes == 0)
    throw Problem(400, "this takes no body. Its options go in the URL's query");
  throw Problem(413, fmt::format("the body has at most {} MiB here", route_->max_body_bytes / kMiB));
}

void Door::finish() {
  ended_ = !call_->responder.keeps_alive();
  exchange_.reset();
  call_.reset();
  body_bytes_ = 0;
  if (ended_) connection_.hang_up();
}

// An idle connection is left open: its client may be sending a request just now, and can then be told.
// New ones get no work done, or clients that reconnect could keep the peer from ever stopping.
void Door::wind_down() {
  winding_down_ = true;
  came_too_late_ = !has_begun_;
  if (call_) call_->responder.make_last();
}

bool Door::owes_replies() const {
  if (!exchange_) return false;
  return exchange_->awaiting_replies() || (!ended_ && call_->reader.done() && !call_->responder.done());
}

size_t Door::held_bytes() const {
  return (call_ ? call_->head().target.size() : 0) + (exchange_ ? exchange_->held_bytes() : 0);
}

std::string Door::refusal(Refusal refusal) const {
  if (refusal == Refusal::no_token) return last_response({401, std::string(explain(refusal))});
  return last_response({refusal == Refusal::too_slow ? 408U : 503U, std::string(explain(refusal))});
}

}  // namespace gyre::http
