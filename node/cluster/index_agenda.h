// When an index is ready: once every member that is alive has built it, and those that have are a quorum of
// each of its table's spans. Any read then meets one of them.
#pragma once

#include <optional>

#include "node/context.h"

namespace gyre {

// The members that have yet to build some index that is not ready.
std::vector<PeerId> index_laggards(const Context& context);
// The state in which an index is ready, if one is due to be.
std::optional<ClusterState> with_index_ready(const Context& context);

}  // namespace gyre
