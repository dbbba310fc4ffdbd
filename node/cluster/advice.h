// What the deaths of peers mean for the cluster, and the ways out, for errors and for `status`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/context.h"

namespace gyre {

// Those that hold tokens and have not been given up.
std::vector<PeerId> dead_members(const Context& context);
bool majority_is_alive(const Context& context);
double share_without_quorum(const Context& context);

// A sentence, if that peer is alive and says that its disk is failing.
std::optional<std::string> disk_trouble(const Context& context, PeerId peer);

// The command that gives up the dead.
std::string force_command(const Context& context);
// Nothing while every span has a quorum.
std::optional<std::string> lost_quorum_advice(const Context& context);
std::string lost_majority_advice(const Context& context);

}  // namespace gyre
