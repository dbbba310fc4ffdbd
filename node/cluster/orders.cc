#include "node/cluster/orders.h"

#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"
#include "node/cluster/advice.h"
#include "node/cluster/grants.h"
#include "node/cluster/placing.h"
#include "node/cluster/schema.h"
#include "node/cluster/staging.h"
#include "node/cluster/status.h"
#include "node/data/job.h"

namespace gyre {
namespace {

constexpr Duration kSurvey = 150ms;
// Silence is then taken as leave to give up a peer's data, so this one is longer.
constexpr Duration kSurveyBeforeForce = 1s;

bool forces(const Request& request) {
  const Remove* remove = std::get_if<Remove>(&request.action);
  return remove != nullptr && remove->force;
}

}  // namespace

void Orders::start(Request request, Instant deadline, ReplyTo reply_to) {
  const Duration survey = std::min(forces(request) ? kSurveyBeforeForce : kSurvey, request.timeout / 2);
  orders_.push_back({std::move(request), deadline, std::move(reply_to), context_.now() + survey,
                     RollCall(context_), agreement_.values_sent()});
}

bool Orders::surveyed(Order& order) const {
  const auto is_given_up = [&](const Health& health) {
    return !forces(order.request) && health.liveness == Liveness::dead;
  };
  return order.roll_call.complete(is_given_up) || context_.now() >= order.survey_ends;
}

void Orders::advance() {
  for (auto order = orders_.begin(); order != orders_.end();) {
    std::optional<Reply> reply = surveyed(*order) ? pursue(*order) : std::nullopt;
    if (reply) order->reply_to(std::move(*reply));
    order = reply ? orders_.erase(order) : std::next(order);
  }
}

std::optional<Reply> Orders::pursue(Order& order) {
  if (!order.first) order.first = context_.view.shared_state();
  const bool late = context_.now() >= order.deadline;
  if (std::holds_alternative<ShowPlan>(order.request.action) && awaits_sizes(order)) {
    if (!late) return std::nullopt;
    return reply_to_write(
        not_applied("the peers are still measuring their data, or handing it over. Try again."));
  }
  if (order.request.writes()) {
    if (agreement_.busy() && !late) return std::nullopt;
    auto edited = edit(order);
    if (const auto* fault = std::get_if<std::string>(&edited))
      return Reply::failure(Outcome::bad_request, *fault);
    ClusterState& wish = std::get<ClusterState>(edited);
    const ClusterState& state = context_.view.state();
    if (wish != state) {
      const bool possible = wish.cluster == state.cluster
                                ? majority_is_alive(context_)
                                : std::ranges::all_of(wish.voters(), context_.not_dead());
      if (!possible) return give_up(order, lost_majority_advice(context_));
      if (late) return give_up(order, "The members did not agree in time. See `gyre status`, and try again.");
      agreement_.propose(std::move(wish));
      return std::nullopt;
    }
  }
  return Reply{.result = describe_cluster(context_, agenda_)};
}

// A plan that was made without them would be a poor one, and would misstate what it moves.
bool Orders::awaits_sizes(Order& order) const {
  const std::vector<PeerId> awaited = agenda_.awaited();
  if (context_.view.state().move || awaited.empty()) return false;
  if (context_.now() >= order.survey_ends) {
    order.survey_ends = context_.now() + kSurvey;
    for (const PeerId peer : awaited) context_.gossip.ask(peer);
  }
  return true;
}

Reply Orders::give_up(const Order& order, const std::string& why) {
  agreement_.abandon();
  return reply_to_write(agreement_.values_sent() == order.values_sent_before ? not_applied(why)
                                                                             : outcome_unknown(why));
}

std::variant<ClusterState, std::string> Orders::edit(const Order& order) const {
  ClusterState state = context_.view.state();
  const Request& request = order.request;
  const auto drop_doomed = [&]() -> std::optional<std::string> {
    const auto doomed = find_doomed(*order.first, request);
    if (const auto* fault = std::get_if<std::string>(&doomed)) return *fault;
    drop(state, std::get<TableId>(doomed));
    return std::nullopt;
  };
  const std::optional<std::string> fault = std::visit(
      Overloaded{
          [&](const Leave&) -> std::optional<std::string> {
            if (context_.view.standing() == Identity::Standing::newcomer)
              return "this peer is not a member yet";
            return dismiss(state, {{context_.self()}}, order);
          },
          [&](const Remove& remove) { return dismiss(state, remove, order); },
          [&](const Configure& change) {
            Settings& settings = state.settings;
            settings = {change.replicas.value_or(settings.replicas),
                        change.evict_after.value_or(settings.evict_after),
                        change.transfer_bytes_per_second.value_or(settings.transfer_bytes_per_second),
                        change.rebalance.value_or(settings.rebalance),
                        change.range_bytes.value_or(settings.range_bytes)};
            return settings.fault();
          },
          [&](const Reweigh& change) { return reweigh(state, change); },
          [&](const ShowPlan&) { return show_plan(state, *order.first, agenda_); },
          [&](const Commit& commit) { return commit_plan(state, *order.first, commit, agenda_); },
          [&](const Cancel&) { return cancel_plan(state, *order.first); },
          [&](const CreateTable& create) { return create_table(state, request.table, create); },
          [&](const CreateIndex& create) { return create_index(state, request.table, create); },
          [&](const DropTable&) { return drop_doomed(); },
          [&](const DropIndex&) { return drop_doomed(); },
          [&](const PinKeys& pin) { return pin_keys(state, request.table, pin, context_.gossip); },
          [&](const SpreadKeys& spread) { return spread_keys(state, request.table, spread); },
          [&](const CreateToken& create) { return create_token(state, create); },
          [&](const RevokeToken& revoke) { return revoke_token(state, revoke); },
          [](const auto&) { return std::optional<std::string>(); },
      },
      request.action);
  if (fault) return *fault;
  return state;
}

std::optional<std::string> Orders::dismiss(ClusterState& state, const Remove& remove,
                                           const Order& order) const {
  const size_t voters = state.voters().size();
  for (const PeerId peer : remove.peers) {
    Member* member = state.find(peer);
    if (member == nullptr || member->role == Role::lost) continue;
    const bool silent =
        order.roll_call.is_silent(peer) && context_.gossip.health(peer)->liveness != Liveness::alive;
    if (remove.force && silent) {
      member->role = Role::lost;
      state.purge.start_over();
      state.cancel_move();  // Its plan counted on that peer.
      if (state.layout.ring.holds(peer))
        state.rebuild_global_indexes(true);  // Their entries may be lost with it.
    } else if (member->role != Role::evicted) {
      member->role = Role::leaving;
    }
  }
  const auto stays = [](const Member& member) { return member.role <= Role::member; };
  if (state.voters().size() < voters && std::ranges::none_of(state.members, stays)) {
    // The survivors were all on their way out, and now there is nobody else.
    for (const PeerId survivor : state.voters()) state.find(survivor)->role = Role::member;
  }
  if (state.voters().empty() || std::ranges::none_of(state.members, stays)) {
    return "no member would remain to hold the data. To end a cluster, stop its peers";
  }
  if (state.voters().size() < majority_of(voters)) {
    state.ancestors.push_back(std::exchange(state.cluster, ClusterId{context_.random.next()}));
  }
  return std::nullopt;
}

}  // namespace gyre
