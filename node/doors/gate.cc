#include "node/doors/gate.h"

#include <fmt/core.h>

#include "node/cluster/grants.h"
#include "node/peer.h"
#include "security/token.h"

namespace gyre {
namespace {

constexpr Duration kEnrolmentInterval = 250ms;

Denial too_early() {
  return {Denial::Kind::too_early,
          "this peer has not joined its cluster yet, and so cannot tell whether the token is good"};
}

Reply reply_for(Denial denial) {
  const bool early = denial.kind == Denial::Kind::too_early;
  return Reply::failure(early ? Outcome::unavailable : Outcome::not_allowed, std::move(denial.why));
}

}  // namespace

Clearance clearance_for(const Request& request) {
  if (const auto* update = std::get_if<Update>(&request.action)) {
    const auto looks = [](const Step& step) { return step.verb == Step::Verb::look; };
    return std::ranges::all_of(update->steps, looks) ? Clearance::read : Clearance::write;
  }
  if (request.key() != nullptr) return request.writes() ? Clearance::write : Clearance::read;
  const bool reads = request.selection() != nullptr || std::holds_alternative<Inspect>(request.action);
  return reads ? Clearance::read : Clearance::admin;
}

bool Gate::must_enrol(const ClusterState& state) const {
  return first_token_hash_ && !first_token_hash_->empty() && find_grant(state, *first_token_hash_) == nullptr;
}

void Gate::tick() {
  const Context& context = peer_.context();
  if (enrolling_ || context.now() < next_enrolment_ || !context.view.shared_state()) return;
  if (!must_enrol(context.view.state()) || !peer_.ready()) return;
  enrolling_ = true;
  next_enrolment_ = context.now() + kEnrolmentInterval;
  peer_.submit({CreateToken{first_grant(context.view.state(), *first_token_hash_)}},
               [this](Reply&&) { enrolling_ = false; });
}

void Pass::present(std::string_view token) {
  hash_ = token.empty() || !needs_token() ? "" : hash_token(token);
  looked_up_in_.reset();
}

// The time that a comparison takes tells only of a hash, from which no token can be found.
std::optional<Clearance> Pass::look_up(const ClusterState* state) const {
  if (const Grant* grant = state != nullptr ? find_grant(*state, hash_) : nullptr)
    return grant->revoked ? std::nullopt : std::optional(grant->clearance);
  return hash_ == gate_.first_token_hash_ ? std::optional(Clearance::admin) : std::nullopt;
}

std::optional<Denial> Pass::denial(Clearance needed) {
  if (!needs_token()) return std::nullopt;
  if (hash_.empty()) return Denial{Denial::Kind::stranger, "this cluster needs a token"};
  const ClusterState* state = gate_.peer_.context().view.shared_state().get();
  const auto now = state != nullptr ? std::pair(state->cluster, state->epoch) : std::pair<ClusterId, Epoch>();
  if (std::exchange(looked_up_in_, now) != now) clearance_ = look_up(state);
  if (!clearance_ && state == nullptr) return too_early();
  if (!clearance_)
    return Denial{Denial::Kind::stranger, "the token is not one of this cluster's, or has been revoked"};
  if (*clearance_ >= needed) return std::nullopt;
  return Denial{Denial::Kind::forbidden,
                fmt::format("this needs a token with the role {}",
                            needed == Clearance::admin ? "admin" : "write or admin")};
}

void Pass::screen_grants(Reply& reply) {
  auto* status = std::get_if<Status>(&reply.result);
  if (status == nullptr || (!needs_token() && status->state->grants.empty())) return;
  auto state = std::make_shared<ClusterState>(*status->state);
  if (gate_.must_enrol(*state)) state->grants.push_back(first_grant(*state, ""));
  if (denial(Clearance::admin)) state->grants.clear();
  for (Grant& grant : state->grants) grant.hash.clear();
  status->state = std::move(state);
}

// The request would wait for the cluster, which may turn out to have revoked the first token. So an Inspect
// waits in its place, which brings the reason if the peer does not join in time.
void Pass::await_cluster(const Request& request, std::function<void(Reply&&)> reply_to) {
  const bool inspects = std::holds_alternative<Inspect>(request.action);
  gate_.peer_.submit(
      {.action = Inspect{}, .timeout = request.timeout},
      [this, inspects, reply_to = std::move(reply_to)](Reply&& reply) {
        if (reply.outcome != Outcome::done) return reply_to(std::move(reply));
        if (auto denied = denial()) return reply_to(reply_for(std::move(*denied)));
        if (!inspects)
          return reply_to(Reply::failure(Outcome::unavailable, "this peer has only just joined. Try again"));
        screen_grants(reply);
        reply_to(std::move(reply));
      });
}

void Pass::submit(Request request, std::function<void(Reply&&)> reply_to) {
  Peer& peer = gate_.peer_;
  if (needs_token()) {
    if (auto denied = denial(clearance_for(request))) return reply_to(reply_for(std::move(*denied)));
    if (!peer.context().view.shared_state()) return await_cluster(request, std::move(reply_to));
  }
  if (request.key() != nullptr) return peer.submit(std::move(request), std::move(reply_to));
  peer.submit(std::move(request), [this, reply_to = std::move(reply_to)](Reply&& reply) {
    screen_grants(reply);
    reply_to(std::move(reply));
  });
}

}  // namespace gyre
