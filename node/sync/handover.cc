#include "node/sync/handover.h"

#include <algorithm>

namespace gyre {
namespace {

constexpr Duration kOfferInterval = 100ms;

}  // namespace

void Handover::epoch_changed() {
  strays_.reset();
  takers_.clear();
  next_offer_ = {};
  taking_.clear();
  taken_from_.clear();
}

void Handover::on(PeerId from, const Offer& offer) {
  if (offer.epoch != context_.view.epoch() || context_.view.state().find(from) == nullptr ||
      taking_.contains(from))
    return;
  if (taken_from_.contains(from)) return context_.post.send(from, Taken{offer.epoch});
  taking_[from] = syncs_.start(from, context_.view.placement().scopes_where([&](const Replicas& span) {
    return span.held_by(context_.self()) && !span.held_by(from);
  }));
}

void Handover::on(PeerId from, const Taken& taken) {
  if (taken.epoch == context_.view.epoch()) takers_.insert(from);
}

void Handover::advance() {
  confirm_taken();
  if (!context_.view.saved()) return;
  if (!strays_) strays_ = find_strays();
  if (!strays_ || strays_->empty()) return;
  if (context_.now() >= next_offer_) offer();
  if (context_.store.synced() >= dropped_ && !takers_.empty()) drop_some();
}

void Handover::confirm_taken() {
  std::erase_if(taking_, [&](const auto& entry) {
    const auto& [giver, sync] = entry;
    if (sync->state() == RangeSync::State::done) {
      taken_from_.insert(giver);
      context_.post.send(giver, Taken{context_.view.epoch()});
    }
    return sync->state() != RangeSync::State::running;
  });
}

// It goes from record to record, since in a large cluster nearly all spans have none here.
std::optional<std::vector<Span>> Handover::find_strays() const {
  std::vector<Span> strays;
  for (const Table& table : context_.view.state().tables) {
    for (KeyRange rest = whole_table(table.id); !rest.empty();) {
      std::string key;
      context_.store.scan(rest, [&](RecordView record) {
        key = record.key();
        return false;
      });
      if (key.empty()) break;
      for (const Span& span : context_.view.placement().spans_in({key, position_after(key)})) {
        rest.begin = span.range.end;
        if (span.held_by(context_.self())) continue;
        if (span.salts.cover(key)) {
          strays.push_back(span);
          continue;
        }
        const std::optional<Digest> held = context_.store.digest(span);
        if (!held) return std::nullopt;
        if (held->entries != 0) strays.push_back(span);
      }
    }
  }
  return strays;
}

void Handover::offer() {
  next_offer_ = context_.now() + kOfferInterval;
  std::set<PeerId> owners;
  for (const Span& span : *strays_) {
    for (const PeerId peer : span.all_peers()) owners.insert(peer);
  }
  for (const PeerId owner : owners) {
    if (takers_.contains(owner) || context_.gossip.dead(owner)) continue;
    context_.post.send(owner, Offer{context_.view.epoch()});
  }
}

void Handover::drop_some() {
  if (!syncs_.throttle().take_step(context_.now())) return;
  const size_t most = syncs_.throttle().step_bytes();
  size_t bytes = 0;
  for (Span& span : *strays_) {
    if (bytes >= most) break;
    if (!span.has_quorum([&](PeerId peer) { return takers_.contains(peer); })) continue;
    context_.store.scan_some(span.range, most - bytes, [&](RecordView record) {
      if (span.salts.cover(record.key())) context_.store.drop(record);
      bytes += record.size();
    });
    dropped_ = context_.store.written();
  }
  std::erase_if(*strays_, [](const Span& span) { return span.range.empty(); });
}

}  // namespace gyre
