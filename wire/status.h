// The cluster as one peer sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "gossip/liveness.h"
#include "gossip/survey.h"
#include "ring/cluster_state.h"

namespace gyre {

struct PeerStatus {
  PeerId id{};
  Address address;  // Where it was last heard, which may be newer than the cluster state.
  Liveness liveness = Liveness::alive;
  Report report;                     // Fresh from a peer that answered, and otherwise its last.
  std::optional<Duration> evict_in;  // If it is dead, and nothing stands in the way of its eviction.
};

struct Status {
  PeerId self{};
  SharedState state;              // Never null.
  std::vector<PeerStatus> peers;  // One for each of the state's members, in the same order.
  // No move is running, asked for or overdue, and live peers have dropped what they no longer own.
  bool settled = false;
  double share_without_quorum = 0;
  // Whole sentences for the operator: what has no quorum and the ways out, and why nothing moves.
  std::vector<std::string> notes;
  bool staged = false;  // Changes wait for an operator's plan and commit. They do not count as due.

  Sizes sizes() const { return sizes_from(*state, reports()); }
  Heat heat() const { return heat_from(*state, reports()); }
  // Those of the peers that are not dead.
  std::vector<const Report*> reports() const { return reports_of_living(peers); }
};

}  // namespace gyre
