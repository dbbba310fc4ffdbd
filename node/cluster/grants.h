// Clients' tokens, as edits of the cluster state. Each returns why it cannot be done, if it cannot, and
// leaves a state that already has the edit as it is.
//
// A credentials file brings a first admin token, which is good until the state says otherwise. So the grant
// of such a token is kept for ever once it is revoked. Other revoked grants stay only while there is room.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "wire/orders.h"

namespace gyre {

inline constexpr size_t kMaxGrants = 256;

inline bool administers(const Grant& grant) { return !grant.revoked && grant.clearance == Clearance::admin; }

// Revoked or not.
const Grant* find_grant(const ClusterState& state, std::string_view hash);
// For a credentials file's token: named `first`, or `first-2` and so on if that is taken.
Grant first_grant(const ClusterState& state, std::string hash);

std::optional<std::string> create_token(ClusterState& state, const CreateToken& create);
std::optional<std::string> revoke_token(ClusterState& state, const RevokeToken& revoke);

}  // namespace gyre
