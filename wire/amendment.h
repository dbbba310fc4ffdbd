// A cluster state, told by how it differs from an earlier one. Its size follows the change, and not the
// number of peers. Only a peer that has that earlier state can read it.
#pragma once

#include <string>
#include <string_view>

#include "ring/cluster_state.h"

namespace gyre {

// Never empty.
std::string encode_changes(const ClusterState& base, const ClusterState& next);
// Null unless the result is a sound state that supersedes `base`.
SharedState decode_changes(const ClusterState& base, std::string_view changes);

struct Amendment {
  Epoch epoch = 0;  // Of the base.
  std::string changes;
};

}  // namespace gyre
