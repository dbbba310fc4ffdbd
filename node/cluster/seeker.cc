#include "node/cluster/seeker.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "node/cluster/advice.h"
#include "ring/planner.h"

namespace gyre {
namespace {

constexpr Duration kAskInterval = 50ms;
constexpr Duration kPatience = 3s;
constexpr Duration kLostTouchInterval = 1s;

// Every other member that it knows is dead. They may all have been replaced while it was away.
bool has_lost_touch(const Context& context) {
  const std::vector<Member>& members = context.view.state().members;
  const auto is_other = [&](const Member& member) { return member.id != context.self(); };
  return std::ranges::any_of(members, is_other) && std::ranges::all_of(members, [&](const Member& member) {
           return !is_other(member) || context.gossip.dead(member.id);
         });
}

}  // namespace

Seeker::Seeker(const Context& context, const PeerConfig& config)
    : context_(context), config_(config), answers_(config.join.size()), began_(context.now()) {}

void Seeker::on(PeerId from, const Seek& seek) {
  if (context_.view.shared_state()) return context_.post.send_news(from);
  context_.post.send(from, Vacant{seek.seed, circle(), config_.router});
}

void Seeker::on(PeerId from, const Vacant& vacant) {
  if (vacant.seed < answers_.size()) answers_[vacant.seed] = Answer{from, vacant.circle, vacant.router};
}

uint64_t Seeker::circle() const {
  std::set<uint64_t> ids{static_cast<uint64_t>(context_.self())};
  for (const auto& answer : answers_) {
    if (!answer) return 0;
    ids.insert(static_cast<uint64_t>(answer->peer));
  }
  return std::accumulate(ids.begin(), ids.end(), uint64_t{0});
}

SharedState Seeker::found_cluster() {
  const PeerId self = context_.self();
  const uint64_t own = circle();
  const auto agrees = [&](const auto& answer) {
    return answer->circle == own && (answer->router || answer->peer >= self);
  };
  if (config_.router && config_.join.empty())
    throw std::invalid_argument("a --router holds no data, so it needs --join, to find a cluster");
  if (config_.router || own == 0 || !std::ranges::all_of(answers_, agrees)) return nullptr;

  std::vector<PeerId> founders;
  for (const auto& answer : answers_) {
    if (answer->peer != self && !answer->router) founders.push_back(answer->peer);
  }
  const Ring empty{.tokens_per_weight = config_.tokens_per_weight};
  return std::make_shared<ClusterState>(ClusterState{
      .cluster = ClusterId{context_.random.next()},
      .epoch = 1,
      .settings = config_.settings,
      .members = {{self, config_.address, config_.weight.value_or(1), config_.zone, Role::member}},
      .founders = std::move(founders),
      .layout = {.ring = plan_ring(empty, {{self, config_.weight.value_or(1), config_.zone}},
                                   config_.settings.replicas),
                 .since = 1},
      .protocol = config_.versions.newest,
  });
}

void Seeker::advance() {
  const View& view = context_.view;
  if (!view.booted() || context_.now() < next_ask_) return;
  if (view.shared_state() && has_lost_touch(context_)) {
    next_ask_ = context_.now() + kLostTouchInterval;
    seek();
  }
  if (view.standing() != Identity::Standing::newcomer || context_.now() < next_ask_) return;
  next_ask_ = context_.now() + kAskInterval;
  view.shared_state() ? apply() : seek();
  if (context_.now() >= began_ + kPatience && !std::exchange(complained_, true)) {
    context_.host.log(Severity::warning, obstacle());
  }
}

void Seeker::seek() {
  for (uint32_t seed = 0; const Address& address : config_.join) {
    context_.post.send_to_whoever_is_at(address, Seek{seed++});
  }
}

// Newcomers all ask the same voter at first, so that one epoch admits them together.
void Seeker::apply() {
  std::vector<PeerId> voters = context_.view.state().voters();
  std::erase_if(voters, [&](PeerId voter) { return !context_.gossip.reachable(voter); });
  const std::optional<PeerId> replaces = predecessor();
  if (voters.empty() || !replaces) return;
  const PeerId sponsor = complained_ ? context_.random.pick(voters) : voters.front();
  context_.post.send(sponsor, Join{context_.view.epoch(), config_.address, config_.weight.value_or(1),
                                   config_.zone, *replaces, config_.router});
}

std::optional<PeerId> Seeker::predecessor() const {
  const ClusterState& state = context_.view.state();
  if (state.find(context_.self()) != nullptr) return std::nullopt;
  const auto at_our_address = std::ranges::find_if(state.members, [&](const Member& member) {
    return context_.name_of(member.id) == config_.address && state.layout.ring.holds(member.id);
  });
  const Member* old = !config_.replace.empty()                ? &find_member(state, config_.replace)
                      : at_our_address != state.members.end() ? &*at_our_address
                                                              : nullptr;
  if (old == nullptr || config_.router) return PeerId::none;
  // Two processes cannot listen on one address.
  if (context_.gossip.dead(old->id) || context_.name_of(old->id) == config_.address) return old->id;
  if (context_.gossip.health(old->id)->answered == 0) return std::nullopt;
  throw std::invalid_argument(
      fmt::format("cannot replace {}, which is alive. Stop it, or join without --replace", old->address));
}

std::string Seeker::obstacle() const {
  if (context_.view.shared_state()) {
    return "waiting to be admitted. " +
           (majority_is_alive(context_) ? "See `gyre status`." : lost_majority_advice(context_));
  }
  std::vector<Address> silent;
  for (size_t seed = 0; seed < answers_.size(); ++seed) {
    if (!answers_[seed]) silent.push_back(config_.join[seed]);
  }
  if (!silent.empty()) {
    return fmt::format("waiting for a cluster: no answer yet from {} on the --join list", listed(silent));
  }
  return "waiting for a cluster: no peer on the --join list has one. To found it, give them all the same "
         "list";
}

}  // namespace gyre
