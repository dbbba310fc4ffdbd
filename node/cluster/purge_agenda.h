// When the rounds of a purge begin and end. What each member does in one is in node/upkeep/purger.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/context.h"

namespace gyre {

// The members that have not yet done their part in the running round.
std::vector<PeerId> purge_laggards(const Context& context);
// What the purge is waiting for, if there is anything to purge and it cannot go on by itself.
std::optional<std::string> purge_obstacle(const Context& context);

class PurgeAgenda {
 public:
  PurgeAgenda(const Context& context, Duration rest) : context_(context), rest_(rest) {}

  void epoch_changed();
  bool has_business() const;
  ClusterState next_state() const;

 private:
  const Context& context_;
  Duration rest_;
  Purge last_seen_;
  Instant changed_at_ = context_.now();
};

}  // namespace gyre
