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

void withhold_grants(Reply& reply, bool from_admin) {
  auto* status = std::get_if<Status>(&reply.result);
  if (status == nullptr || status->state->grants.empty()) return;
  auto state = std::make_shared<ClusterState>(*status->state);
  if (!from_admin) state->grants.clear();
  for (Grant& grant : state->grants) grant.hash.clear();
  status->state = std::move(state);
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

void Gate::tick() {
  const Context& context = peer_.context();
  if (!first_token_hash_ || first_token_hash_->empty() || enrolling_ || context.now() < next_enrolment_)
    return;
  if (!peer_.ready() || find_grant(context.view.state(), *first_token_hash_) != nullptr) return;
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

void Pass::submit(Request request, std::function<void(Reply&&)> reply_to) {
  Peer& peer = gate_.peer_;
  if (needs_token()) {
    if (auto denied = denial(clearance_for(request))) return reply_to(reply_for(std::move(*denied)));
    // The request would wait for the cluster, which may have revoked the first token. It is enough to be told
    // why the peer has not joined.
    if (!peer.context().view.shared_state()) {
      return peer.submit({.action = Inspect{}, .timeout = request.timeout},
                         [this, inspects = std::holds_alternative<Inspect>(request.action),
                          reply_to = std::move(reply_to)](Reply&& reply) {
                           if (reply.outcome != Outcome::done) return reply_to(std::move(reply));
                           const std::optional<Denial> denied = denial();
                           if (denied) return reply_to(reply_for(*denied));
                           withhold_grants(reply, true);
                           reply_to(inspects ? std::move(reply)
                                             : Reply::failure(Outcome::unavailable,
                                                              "this peer has only just joined. Try again"));
                         });
    }
  }
  if (request.key() != nullptr) return peer.submit(std::move(request), std::move(reply_to));
  peer.submit(std::move(request),
              [admin = !denial(Clearance::admin), reply_to = std::move(reply_to)](Reply&& reply) {
                withhold_grants(reply, admin);
                reply_to(std::move(reply));
              });
}

}  // namespace gyre
