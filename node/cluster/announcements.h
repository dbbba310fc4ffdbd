// The lines that a peer logs about itself and the cluster.
#pragma once

#include <string>

#include "node/context.h"

namespace gyre {

void announce_resumption(const Context& context, const PeerConfig& config);
// One line for each join, departure, eviction and move since `before`, which may be null.
void announce_changes(const Context& context, const ClusterState* before);
// Brings `known` up to date with the store's fault, and says so if it began or ended.
void announce_disk_fault(const Context& context, std::string& known);

}  // namespace gyre
