#pragma once

#include "node/cluster/agenda.h"
#include "node/context.h"
#include "wire/status.h"

namespace gyre {

Status describe_cluster(const Context& context, Agenda& agenda);

// Logs one line for each join, departure, eviction and move between two states. `before` may be null.
void announce_changes(const Context& context, const ClusterState* before, const ClusterState& after);

}  // namespace gyre
