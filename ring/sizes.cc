#include "ring/sizes.h"

#include <algorithm>

namespace gyre {
namespace {

void give_shares(Forecast& forecast, Forecast::Holding Forecast::Change::* when, const Layout& layout) {
  uint64_t total = 0;
  for (const auto& [peer, change] : forecast.peers) total += (change.*when).bytes;
  for (const auto& [peer, share] : shares(layout.ring)) {
    Forecast::Holding& holding = forecast.peers[peer].*when;
    holding.share = layout.tracts.empty() || total == 0
                        ? share
                        : static_cast<double>(holding.bytes) / static_cast<double>(total);
  }
}

}  // namespace

uint64_t Sizes::bytes_in(const KeyRange& range) const {
  uint64_t bytes = 0;
  for (const Extent& extent : within(extents, range))
    bytes += extent.range.begin >= range.begin ? extent.bytes : 0;
  return bytes;
}

Forecast forecast(const ClusterState& state, const Layout& target, const Sizes& sizes) {
  ClusterState moving = state;
  moving.move = Move{.target = target};

  Forecast forecast;
  const auto add = [&](const Span& span, double size) {
    const auto bytes = static_cast<uint64_t>(size);
    for (const PeerId peer : span.current.peers) forecast.peers[peer].before.bytes += bytes;
    for (const PeerId peer : (span.moving() ? span.next : span.current).peers) {
      forecast.peers[peer].after.bytes += bytes;
      forecast.bytes_to_move += contains(span.current.peers, peer) ? 0 : bytes;
    }
  };
  const Placement placement(moving);
  // All hashed tables have the same arcs, so one stands for them.
  for (const Span& span : placement.spans_in(whole_table(TableId::standard)))
    add(span, static_cast<double>(sizes.ring_bytes) * span.share);
  for (const Span& span : placement.listed_in(shared_keys())) {
    if (covering(state.layout.tracts, span.range.begin) != nullptr)
      add(span, static_cast<double>(sizes.bytes_in(span.range)) * span.salts.fraction());
  }
  give_shares(forecast, &Forecast::Change::before, state.layout);
  give_shares(forecast, &Forecast::Change::after, target);
  return forecast;
}

}  // namespace gyre
