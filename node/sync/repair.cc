#include "node/sync/repair.h"

#include <utility>

#include "node/sync/tour.h"

namespace gyre {
namespace {

constexpr Duration kRest = 2s;
// Under many writes, most of what differs is only on its way.
constexpr Duration kRestWhenBusy = 15s;
constexpr LogPosition kBusyLogBytes = 4 * kMiB;

}  // namespace

void Repair::epoch_changed() {
  if (std::exchange(placed_in_, context_.view.placed_in()) == context_.view.placed_in()) return;
  neighbours_ = neighbours(context_);
  if (sync_) hurry(sync_->source());
  sync_.reset();
}

void Repair::returned(PeerId peer) {
  if (peer != context_.self()) return hurry(peer);
  for (const PeerId neighbour : neighbours_) hurry(neighbour);
}

void Repair::hurry(PeerId peer) {
  if (!contains(urgent_, peer)) urgent_.push_back(peer);
}

void Repair::tick() {
  if (sync_ && sync_->state() == RangeSync::State::running) return;
  if (sync_) {
    rested_since_ = context_.now();
    written_before_rest_ = context_.store.written();
    sync_.reset();
  }
  const Duration rest =
      context_.store.written() - written_before_rest_ > kBusyLogBytes ? kRestWhenBusy : kRest;
  if (!urgent_.empty()) {
    start(urgent_.front());
    urgent_.pop_front();
  } else if (context_.now() >= rested_since_ + rest && !neighbours_.empty()) {
    start(neighbours_[turn_++ % neighbours_.size()]);
  }
}

void Repair::start(PeerId source) {
  if (!context_.gossip.dead(source)) sync_ = syncs_.start(source, scopes_shared_with(context_, source));
}

}  // namespace gyre
