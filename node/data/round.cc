#include "node/data/round.h"

#include <algorithm>

#include "base/text.h"
#include "node/cluster/advice.h"

namespace gyre {
namespace {

constexpr Duration kHedgeAfter = 20ms;
constexpr Duration kRepeatAfter = 250ms;
constexpr size_t kSlowBytesPerMicrosecond = 8;
// Long enough to hear from a dead peer that has just come back.
constexpr Duration kGrace = 250ms;

}  // namespace

Round::Round(const Context& context, const Replicas& span, Consistency consistency, size_t request_bytes)
    : Round(context, ReplicasOfSpans{std::cref(span)}, consistency, 0s) {
  repeat_at_ += Duration(request_bytes / kSlowBytesPerMicrosecond);
}

Round::Round(const Context& context, ReplicasOfSpans spans, Consistency consistency, Duration time_to_answer)
    : context_(&context),
      spans_(std::move(spans)),
      consistency_(consistency),
      began_(context.now()),
      hedge_at_(began_ + time_to_answer + kHedgeAfter),
      repeat_at_(began_ + time_to_answer + kRepeatAfter) {}

size_t Round::needed(const Replicas& span, const ReplicaSet& set) const {
  switch (consistency_) {
    case Consistency::one:
      return &set == &span.current ? 1 : 0;  // The next replicas may have nothing yet.
    case Consistency::all:
      return set.peers.size();
    case Consistency::quorum:
      break;
  }
  return set.quorum;
}

bool Round::satisfied(const Replicas& span, const std::predicate<PeerId> auto& counts) const {
  const auto has_enough = [&](const ReplicaSet& set) {
    return static_cast<size_t>(std::ranges::count_if(set.peers, counts)) >= needed(span, set);
  };
  return span.has_replicas() && has_enough(span.current) && has_enough(span.next);
}

bool Round::enough_for(const Replicas& span, const Peers& peers) const {
  return satisfied(span, [&](PeerId peer) { return contains(peers, peer); });
}

bool Round::enough(const Peers& peers) const {
  return std::ranges::all_of(spans_, [&](const Replicas& span) { return enough_for(span, peers); });
}

Peers Round::all_peers() const {
  Peers all = spans_.front().get().all_peers();
  for (const Replicas& span : std::span(spans_).subspan(1)) {
    for (const PeerId peer : span.all_peers()) {
      if (!contains(all, peer)) all.push_back(peer);
    }
  }
  return all;
}

Peers Round::ask_enough(const std::invocable<Peers&> auto& order) {
  for (const Replicas& span : spans_) {
    if (!asked_.empty() && enough_for(span, asked_)) continue;
    for (const ReplicaSet* set : {&span.current, &span.next}) {
      Peers others;
      for (const PeerId peer : set->peers) {
        if (!contains(asked_, peer)) others.push_back(peer);
      }
      order(others);
      size_t have = set->peers.size() - others.size();
      for (auto peer = others.begin(); peer != others.end() && have < needed(span, *set); ++peer, ++have)
        asked_.push_back(*peer);
    }
  }
  return asked_;
}

// This peer comes first. The others are taken by id rather than by their place in the span, so that the
// questions of one turn go to few peers, in few frames.
Peers Round::ask_fewest() {
  const auto rank = [&](PeerId peer) {
    return std::tuple(peer != context_->self(), !context_->gossip.reachable(peer), peer);
  };
  return ask_enough([&](Peers& peers) { std::ranges::sort(peers, {}, rank); });
}

Peers Round::ask_any() {
  return ask_enough([&](Peers& peers) {
    context_->random.shuffle(peers);
    std::ranges::stable_partition(peers, [&](PeerId peer) { return context_->gossip.reachable(peer); });
  });
}

Peers Round::ask_all_living() {
  for (const PeerId peer : all_peers()) {
    if (!context_->gossip.dead(peer)) asked_.push_back(peer);
  }
  return asked_;
}

Peers Round::ask_overdue() {
  const Instant now = context_->now();
  if (now < hedge_at_) return {};
  if (now >= repeat_at_) {
    asked_ = answered_;
    repeat_at_ = now + (now - began_);
  }
  Peers overdue;
  for (const PeerId peer : all_peers()) {
    if (!contains(asked_, peer)) overdue.push_back(peer);
  }
  asked_.insert(asked_.end(), overdue.begin(), overdue.end());
  return overdue;
}

void Round::refused(PeerId peer) {
  if (!contains(refusers_, peer)) refusers_.push_back(peer);
  if (!contains(answered_, peer)) asked_.erase(std::ranges::remove(asked_, peer).begin(), asked_.end());
}

bool Round::record_answer(PeerId peer) {
  if (contains(answered_, peer)) return false;
  answered_.push_back(peer);
  if (!contains(asked_, peer)) asked_.push_back(peer);
  return true;
}

bool Round::hopeless(bool writes) const {
  const auto may_yet_answer = [&](PeerId peer) {
    return !context_->gossip.dead(peer) &&
           !(writes && contains(refusers_, peer) && disk_trouble(*context_, peer));
  };
  const auto counts = [&](PeerId peer) { return contains(answered_, peer) || may_yet_answer(peer); };
  return age() >= kGrace &&
         !std::ranges::all_of(spans_, [&](const Replicas& span) { return satisfied(span, counts); });
}

std::string Round::shortfall() const {
  const auto unmet =
      std::ranges::find_if(spans_, [&](const Replicas& span) { return !enough_for(span, answered_); });
  const Peers replicas = (unmet != spans_.end() ? *unmet : spans_.front()).get().all_peers();
  Peers silent;
  for (const PeerId peer : replicas) {
    if (!contains(answered_, peer)) silent.push_back(peer);
  }
  const std::string cause = silent.empty() ? "no replica is left until the running removal ends"
                                           : fmt::format("{} of {} replicas answered, and {} did not",
                                                         replicas.size() - silent.size(), replicas.size(),
                                                         listed(context_->names_of(silent)));
  for (const PeerId peer : silent) {
    if (const auto trouble = disk_trouble(*context_, peer))
      return fmt::format("no quorum: {}. {}", cause, *trouble);
  }
  if (consistency_ == Consistency::all) {
    return fmt::format("{}. --consistency all needs every replica, while the default needs a majority.",
                       cause);
  }
  const std::optional<std::string> advice = lost_quorum_advice(*context_);
  return fmt::format("no quorum: {}. {}", cause, advice.value_or("See `gyre status`, and try again."));
}

}  // namespace gyre
