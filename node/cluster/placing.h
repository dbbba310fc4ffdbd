// Weights, pins and spreads, as edits of the cluster state. Each records a wish, which a later move carries
// out, and returns why it cannot, if it cannot.
#pragma once

#include <optional>
#include <string>

#include "node/context.h"

namespace gyre {

std::optional<std::string> reweigh(ClusterState& state, const Reweigh& change);
std::optional<std::string> pin_keys(ClusterState& state, const std::string& table, const PinKeys& pin,
                                    const Gossip& gossip);
std::optional<std::string> spread_keys(ClusterState& state, const std::string& table,
                                       const SpreadKeys& spread);

// A sentence on the pins that name a peer that is dead or gone, if any do.
std::optional<std::string> pin_trouble(const Context& context);

}  // namespace gyre
