#include "node/cluster/grants.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace gyre {
namespace {

constexpr size_t kTokenHashBytes = 32;

// So that a first token can be recorded, and so revoked, when there is no room for others.
constexpr size_t kRoomForFirstGrants = 16;

bool is_first(const Grant& grant) { return grant.name == "first" || grant.name.starts_with("first-"); }

bool may_be_forgotten(const Grant& grant) { return grant.revoked && !is_first(grant); }

auto in_force_as(std::string_view name) {
  return [name](const Grant& grant) { return !grant.revoked && grant.name == name; };
}

}  // namespace

const Grant* find_grant(const ClusterState& state, std::string_view hash) {
  const auto grant = std::ranges::find(state.grants, hash, &Grant::hash);
  return grant == state.grants.end() ? nullptr : &*grant;
}

Grant first_grant(const ClusterState& state, std::string hash) {
  std::string name = "first";
  for (int number = 2; std::ranges::count(state.grants, name, &Grant::name) > 0; ++number)
    name = fmt::format("first-{}", number);
  return {std::move(name), Clearance::admin, std::move(hash)};
}

std::optional<std::string> create_token(ClusterState& state, const CreateToken& create) {
  const Grant& grant = create.grant;
  if (grant.hash.size() != kTokenHashBytes || grant.revoked || grant.clearance > Clearance::admin)
    return "a new token needs a role and its SHA-256 hash";
  if (const Grant* known = find_grant(state, grant.hash)) {
    if (*known == grant) return std::nullopt;
    return fmt::format("that token {} '{}'", known->revoked ? "was revoked, as" : "exists, as", known->name);
  }
  if (std::ranges::any_of(state.grants, in_force_as(grant.name)))
    return fmt::format("the token '{}' exists. Revoke it, or choose another name", grant.name);
  if (state.grants.size() >= kMaxGrants + (is_first(grant) ? kRoomForFirstGrants : 0)) {
    const auto oldest = std::ranges::find_if(state.grants, may_be_forgotten);
    if (oldest == state.grants.end()) return fmt::format("a cluster has at most {} tokens", kMaxGrants);
    state.grants.erase(oldest);
  }
  state.grants.push_back(grant);
  return std::nullopt;
}

std::optional<std::string> revoke_token(ClusterState& state, const RevokeToken& revoke) {
  const auto grant = std::ranges::find_if(state.grants, in_force_as(revoke.name));
  if (grant == state.grants.end()) {
    if (std::ranges::count(state.grants, revoke.name, &Grant::name) > 0) return std::nullopt;
    return "there is no token of that name. See `gyre token list`";
  }
  if (administers(*grant) && std::ranges::count_if(state.grants, administers) == 1) {
    return fmt::format(
        "'{}' is the last admin token. First make another, with `gyre token create NAME --role admin`",
        grant->name);
  }
  grant->revoked = true;
  return std::nullopt;
}

}  // namespace gyre
