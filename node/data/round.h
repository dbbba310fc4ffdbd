// One question put to the replicas of one span or of several, in one epoch: whom to ask, when to ask again,
// and whether enough have answered.
#pragma once

#include "node/context.h"
#include "ring/placement.h"

namespace gyre {

class Round {
 public:
  Round() = default;
  // The round must be replaced when the epoch changes, because the span goes with it.
  Round(const Context& context, const Replicas& span, Consistency consistency, size_t request_bytes = 0);
  Round(const Context& context, const Span& span, Consistency consistency, size_t request_bytes = 0) = delete;
  // Each peer answers for all the spans that it holds, and may need some time to.
  Round(const Context& context, ReplicasOfSpans spans, Consistency consistency, Duration time_to_answer);

  // Each of these returns peers that have not been asked, and counts them as asked.
  Peers ask_fewest();
  Peers ask_any();  // As few, chosen at random among those in reach.
  Peers ask_all_living();
  // Everyone else once the first choice is slow, and then all the silent ones again, ever less often.
  Peers ask_overdue();

  void refused(PeerId peer);
  // Returns false for a repeat.
  bool record_answer(PeerId peer);
  const Peers& answered() const { return answered_; }

  bool enough(const Peers& peers) const;
  bool enough_for(const Replicas& span, const Peers& peers) const;
  Duration age() const { return context_->now() - began_; }
  bool complete() const { return enough(answered_); }
  // So many replicas are dead, or cannot write if they have to, that there is no point in waiting.
  bool hopeless(bool writes) const;
  // Why it is not complete, and what the user can do.
  std::string shortfall() const;

 private:
  Peers ask_enough(const std::invocable<Peers&> auto& order);
  size_t needed(const Replicas& span, const ReplicaSet& set) const;
  bool satisfied(const Replicas& span, const std::predicate<PeerId> auto& counts) const;
  Peers all_peers() const;

  const Context* context_ = nullptr;
  ReplicasOfSpans spans_;
  Consistency consistency_{};
  Peers asked_;
  Peers answered_;
  Peers refusers_;
  Instant began_{};
  Instant hedge_at_{};
  Instant repeat_at_{};
};

}  // namespace gyre
