#include "node/sync/tour.h"

#include <set>
#include <utility>

namespace gyre {

std::vector<PeerId> neighbours(const Context& context) {
  std::set<PeerId> found;
  const auto is_ours = [&](const Replicas& span) { return contains(span.current.peers, context.self()); };
  for (const Span& span : context.view.placement().spans_where(is_ours))
    found.insert(span.current.peers.begin(), span.current.peers.end());
  found.erase(context.self());
  return {found.begin(), found.end()};
}

std::vector<Scope> scopes_shared_with(const Context& context, PeerId neighbour) {
  return context.view.placement().scopes_where([&](const Replicas& span) {
    return contains(span.current.peers, context.self()) && contains(span.current.peers, neighbour);
  });
}

void Tour::advance() {
  if (std::exchange(placed_in_, context_.view.placed_in()) != context_.view.placed_in()) {
    stops_ = neighbours(context_);
    visited_ = 0;
    missed_.clear();
    sync_.reset();
  }
  while (!done()) {
    if (!sync_) sync_ = syncs_.start(stops_[visited_], scopes_shared_with(context_, stops_[visited_]), sink_);
    if (sync_->state() == RangeSync::State::running) return;
    if (sync_->state() == RangeSync::State::failed) missed_.push_back(sync_->source());
    sync_.reset();
    ++visited_;
  }
}

double Tour::progress() const {
  if (stops_.empty()) return done() ? 1 : 0;
  return (static_cast<double>(visited_) + (sync_ ? sync_->progress() : 0)) /
         static_cast<double>(stops_.size());
}

}  // namespace gyre
