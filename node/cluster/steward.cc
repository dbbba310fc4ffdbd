#include "node/cluster/steward.h"

#include <algorithm>
#include <utility>

#include "node/cluster/advice.h"
#include "node/cluster/index_agenda.h"

namespace gyre {
namespace {

constexpr Duration kLookInterval = 40ms;
constexpr Duration kTurn = 500ms;
constexpr Duration kRestWhenBlocked = 200ms;
constexpr Duration kLongerForEachMember = 1ms;
constexpr size_t kMostAskedAtOnce = 32;

// A member that is away may come back with an older program.
std::optional<ClusterState> with_newer_protocol(const Context& context) {
  uint32_t common = UINT32_MAX;
  for (const Member& member : context.view.state().members) {
    const Health& health = *context.gossip.health(member.id);
    common = std::min(common, health.liveness == Liveness::alive ? health.report.newest_protocol : 0);
  }
  if (common <= context.view.state().protocol) return std::nullopt;
  ClusterState next = context.view.state();
  next.protocol = common;
  return next;
}

}  // namespace

void Steward::on(PeerId from, const Join& join) {
  if (join.epoch != context_.view.epoch() || context_.view.state().find(from) != nullptr) return;
  applicants_[from] = {
      from, join.address, join.weight, join.zone, join.router ? Role::router : Role::joining, join.replaces};
  next_look_ = std::min(next_look_, context_.now() + kLookInterval);
}

void Steward::epoch_changed() {
  applicants_.clear();
  due_since_.reset();
  next_look_ = {};
}

void Steward::tick() {
  const Instant now = context_.now();
  if (now < next_look_ || agreement_.busy()) return;
  const std::optional<size_t> turn = rank();
  next_look_ = turn ? now + kLookInterval * static_cast<int>(1 + *turn) : Instant::max();
  if (!turn || !majority_is_alive(context_)) return;
  if (!applicants_.empty()) return admit();

  if (*turn == 0) ask_laggards();
  std::optional<ClusterState> quick = with_index_ready(context_);
  if (!quick) quick = with_newer_protocol(context_);
  if (!quick && !agenda_.has_business() && !purge_agenda_.has_business()) return due_since_.reset();
  if (!due_since_) due_since_ = now;
  if (now < *due_since_ + kTurn * static_cast<int>(*turn)) return;
  if (std::optional<ClusterState> next = quick ? std::move(quick) : agenda_.next_state()) {
    agreement_.propose(std::move(*next));
  } else if (purge_agenda_.has_business()) {
    agreement_.propose(purge_agenda_.next_state());
  } else {
    next_look_ += kRestWhenBlocked + kLongerForEachMember * std::ssize(context_.view.state().members);
  }
}

// A report comes only with a probe, and in a large cluster a peer's turn for one is minutes away.
void Steward::ask_laggards() {
  for (auto peers : {agenda_.awaited(), purge_laggards(context_), index_laggards(context_)}) {
    std::erase_if(peers, [&](PeerId peer) { return !context_.gossip.reachable(peer); });
    context_.random.shuffle(peers);
    peers.resize(std::min(peers.size(), kMostAskedAtOnce));
    for (const PeerId peer : peers) context_.gossip.ask(peer);
  }
}

void Steward::admit() {
  ClusterState next = context_.view.state();
  for (auto& [id, member] : std::exchange(applicants_, {})) next.members.push_back(std::move(member));
  std::ranges::sort(next.members, {}, &Member::id);
  agreement_.propose(std::move(next));
}

// Among the voters that are alive. Nothing if this peer is no voter.
std::optional<size_t> Steward::rank() const {
  size_t before = 0;
  for (const PeerId voter : context_.view.state().voters()) {
    if (voter == context_.self()) return before;
    before += context_.gossip.reachable(voter) ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace gyre
