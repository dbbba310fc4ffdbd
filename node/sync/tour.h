// Syncs with this peer's neighbours, which are the peers that it shares spans with.
#pragma once

#include <memory>
#include <vector>

#include "node/sync/range_sync.h"

namespace gyre {

std::vector<PeerId> neighbours(const Context& context);
std::vector<Scope> scopes_shared_with(const Context& context, PeerId neighbour);

// Visits each once. If the placement changes, it begins again.
class Tour {
 public:
  Tour(const Context& context, Syncs& syncs, RangeSync::Sink sink = {.store = true})
      : context_(context), syncs_(syncs), sink_(std::move(sink)) {}

  void advance();
  bool done() const { return placed_in_ != 0 && visited_ == stops_.size(); }
  double progress() const;
  // Those that were dead or silent.
  const std::vector<PeerId>& missed() const { return missed_; }

 private:
  const Context& context_;
  Syncs& syncs_;
  RangeSync::Sink sink_;
  Epoch placed_in_ = 0;
  std::vector<PeerId> stops_;
  size_t visited_ = 0;
  std::vector<PeerId> missed_;
  std::shared_ptr<const RangeSync> sync_;
};

}  // namespace gyre
