#include "node/doors/gate.h"

#include <fmt/core.h>

#include "node/cluster/grants.h"
#include "node/peer.h"
#include "security/token.h"

namespace gyre {
namespace {

constexpr Duration kEnrolmentInterval = 250ms;
constexpr size_t kMaxHeldBytes = 32 * kMiB;

Denial too_early() {
  return {Denial::Kind::too_early,
          "this peer has not heard from its cluster yet, and so cannot tell whether the token is good"};
}

// A majority has answered, or all that are not dead, and none of them has a newer state.
bool has_caught_up(const Context& context) {
  if (!context.view.shared_state()) return false;
  const std::vector<PeerId> voters = context.view.state().voters();
  size_t heard = 0;
  size_t dead = 0;
  for (const PeerId voter : voters) {
    const Health& health = *context.gossip.health(voter);
    if (health.report.epoch > context.view.epoch()) return false;
    if (voter == context.self() || health.answered != 0) {
      ++heard;
    } else if (health.liveness == Liveness::dead) {
      ++dead;
    }
  }
  return heard >= majority_of(voters.size()) || heard + dead == voters.size();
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
  peer_.submit(
      {CreateToken{first_grant(context.view.state(), *first_token_hash_)}}, [this, &context](Reply&& reply) {
        enrolling_ = false;
        if (reply.outcome != Outcome::bad_request) return;
        next_enrolment_ = context.now() + 1min;
        context.host.log(Severity::warning, "cannot record its credentials' first token: " + reply.error);
      });
}

void Gate::advance() {
  if (informed_) return;
  const Context& context = peer_.context();
  informed_ = has_caught_up(context);
  std::erase_if(held_, [&](Held& held) {
    const Duration left = held.deadline - context.now();
    if (!informed_ && left > 0s) return false;
    held_bytes_ -= held.request.bytes();
    held.request.timeout = std::max<Duration>(left, 1ms);
    informed_ ? held.pass->submit(std::move(held.request), std::move(held.reply_to)) : give_up(held);
    return true;
  });
  if (!informed_ || must_enrol(context.view.state()) ||
      std::ranges::any_of(context.view.state().grants, administers))
    return;
  context.host.log(Severity::warning,
                   "has no admin token. `gyre keygen NEW --from FILE` adds one to its credentials");
}

// Only the peer knows why it has not joined, and says so in failing an Inspect.
void Gate::give_up(Held& held) {
  if (held.pass->denial()) return held.reply_to(reply_for(too_early()));
  peer_.submit({.action = Inspect{}, .timeout = 1ms}, [reply_to = std::move(held.reply_to)](Reply&& reply) {
    reply_to(reply.outcome == Outcome::done ? reply_for(too_early()) : std::move(reply));
  });
}

std::optional<Denial> Pass::exchange(std::string_view token) {
  std::string before = hash_;
  present(token);
  std::optional<Denial> denied = denial();
  if (denied) {
    hash_ = std::move(before);
    looked_up_in_.reset();
  }
  return denied;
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
  was_good_ = was_good_ || clearance_.has_value();
  if (!clearance_ && provisional()) return too_early();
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

void Pass::submit(Request&& request, std::function<void(Reply&&)> reply_to) {
  Peer& peer = gate_.peer_;
  if (needs_token()) {
    std::optional<Denial> denied = denial(clearance_for(request));
    if (denied && denied->kind != Denial::Kind::too_early) return reply_to(reply_for(std::move(*denied)));
    if (provisional()) {
      if (gate_.held_bytes_ >= kMaxHeldBytes) return reply_to(reply_for(too_early()));
      if (auto fault = request.fault())
        return reply_to(Reply::failure(Outcome::bad_request, std::move(*fault)));
      gate_.held_bytes_ += request.bytes();
      const Instant deadline = peer.context().now() + request.timeout;
      return gate_.held_.push_back({this, std::move(request), std::move(reply_to), deadline});
    }
  }
  if (request.key() != nullptr) return peer.submit(std::move(request), std::move(reply_to));
  peer.submit(std::move(request), [this, reply_to = std::move(reply_to)](Reply&& reply) {
    screen_grants(reply);
    reply_to(std::move(reply));
  });
}

}  // namespace gyre
