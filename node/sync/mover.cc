#include "node/sync/mover.h"

#include <algorithm>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kSyncsAtOnce = 4;
constexpr Duration kLookAgainAfter = 100ms;

}  // namespace

void Mover::epoch_changed() {
  const std::optional<Move>& move = context_.view.state().move;
  const Epoch since = move ? move->since : 0;
  if (std::exchange(move_, since) == since) return;

  waiting_.clear();
  running_.clear();
  total_share_ = done_share_ = 0;
  moved_bytes_ = 0;
  const PeerId self = context_.self();
  const auto comes_here = [&](const Replicas& span) { return contains(span.next.peers, self); };
  for (const Span& span : context_.view.placement().spans_where(comes_here)) {
    waiting_.push_back({span, contains(span.current.peers, self) ? Peers{self} : Peers{}});
    total_share_ += span.share;
  }
}

void Mover::advance() {
  collect();
  // Its own copy counts as a source, and so must be behind the fence too.
  if (context_.view.saved() && context_.now() >= stuck_until_) launch();
}

void Mover::collect() {
  for (auto task = running_.begin(); task != running_.end();) {
    if (task->sync->state() == RangeSync::State::running) {
      ++task;
      continue;
    }
    const auto sync = std::move(task->sync);
    moved_bytes_ += sync->pulled_bytes();
    if (sync->state() == RangeSync::State::done) {
      task->synced.push_back(sync->source());
      waiting_.push_front(std::move(*task));
    } else {
      ++task->failures;
      waiting_.push_back(std::move(*task));
    }
    task = running_.erase(task);
  }
}

void Mover::launch() {
  for (size_t unseen = waiting_.size(); unseen > 0 && running_.size() < kSyncsAtOnce; --unseen) {
    Task task = std::move(waiting_.front());
    waiting_.pop_front();
    if (task.synced.size() >= task.span.current.quorum) {
      done_share_ += task.span.share;
    } else if (const std::optional<PeerId> source = choose_source(task)) {
      task.sync = syncs_.start(*source, {task.span});
      running_.push_back(std::move(task));
    } else {
      waiting_.push_back(std::move(task));
    }
  }
  if (running_.empty() && !waiting_.empty()) stuck_until_ = context_.now() + kLookAgainAfter;
}

// A replica that loses the span goes first: it then has nothing left to hand over.
std::optional<PeerId> Mover::choose_source(const Task& task) const {
  Peers sources;
  for (const PeerId peer : task.span.current.peers) {
    if (!contains(task.synced, peer) && !context_.gossip.dead(peer)) sources.push_back(peer);
  }
  if (sources.empty()) return std::nullopt;
  std::ranges::stable_sort(sources, {}, [&](PeerId peer) {
    return std::pair(!context_.gossip.reachable(peer), contains(task.span.next.peers, peer));
  });
  return sources[task.failures % sources.size()];
}

void Mover::describe(Report& report) const {
  const bool done = waiting_.empty() && running_.empty();
  report.move = move_;
  report.progress = done ? 1 : total_share_ > 0 ? std::min(done_share_ / total_share_, 0.999) : 0;
  report.moved_bytes = moved_bytes_;
  for (const Task& task : running_) report.moved_bytes += task.sync->pulled_bytes();
}

}  // namespace gyre
