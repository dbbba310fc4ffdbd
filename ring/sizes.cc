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
  const auto hashed = std::ranges::count(state.tables, false, &Table::ordered);
  const double each_table = static_cast<double>(sizes.ring_bytes) / static_cast<double>(hashed);

  Forecast forecast;
  const Placement placement(moving);
  for (const Span& span : placement.spans()) {
    const bool listed = covering(state.layout.tracts, span.range.begin) != nullptr;
    const auto bytes =
        static_cast<uint64_t>(listed ? static_cast<double>(sizes.bytes_in(span.range)) * span.salts.fraction()
                                     : each_table * span.share);
    for (const PeerId peer : span.current.peers) forecast.peers[peer].before.bytes += bytes;
    for (const PeerId peer : (span.moving() ? span.next : span.current).peers) {
      forecast.peers[peer].after.bytes += bytes;
      forecast.bytes_to_move += contains(span.current.peers, peer) ? 0 : bytes;
    }
  }
  give_shares(forecast, &Forecast::Change::before, state.layout);
  give_shares(forecast, &Forecast::Change::after, target);
  return forecast;
}

}  // namespace gyre
