// An operator's plan, commit and cancel. Each is an edit of the cluster state, which is made anew in each
// epoch until the state has it. So it is given the state that the order first saw, to know its own work by.
#pragma once

#include <optional>
#include <string>

#include "node/cluster/agenda.h"

namespace gyre {

std::optional<std::string> show_plan(ClusterState& state, const ClusterState& first, Agenda& agenda);
std::optional<std::string> commit_plan(ClusterState& state, const ClusterState& first, const Commit& commit,
                                       Agenda& agenda);
std::optional<std::string> cancel_plan(ClusterState& state, const ClusterState& first);

}  // namespace gyre
