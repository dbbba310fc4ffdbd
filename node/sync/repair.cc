#include "node/sync/repair.h"

#include <set>

namespace gyre {
namespace {

constexpr Duration kRestBetweenTurns = 2s;

}  // namespace

void Repair::epoch_changed() {
  std::set<PeerId> neighbours;
  for (const Span& span : context_.view.placement().spans()) {
    if (contains(span.current.peers, context_.self())) {
      neighbours.insert(span.current.peers.begin(), span.current.peers.end());
    }
  }
  neighbours.erase(context_.self());
  neighbours_.assign(neighbours.begin(), neighbours.end());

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
  if (sync_) next_turn_ = context_.now() + kRestBetweenTurns;
  sync_.reset();

  if (!urgent_.empty()) {
    start(urgent_.front());
    urgent_.pop_front();
  } else if (context_.now() >= next_turn_ && !neighbours_.empty()) {
    start(neighbours_[turn_++ % neighbours_.size()]);
  }
}

void Repair::start(PeerId source) {
  if (context_.gossip.dead(source)) return;
  sync_ = syncs_.start(source, context_.view.placement().ranges_where([&](const Span& span) {
    return contains(span.current.peers, context_.self()) && contains(span.current.peers, source);
  }));
}

}  // namespace gyre
