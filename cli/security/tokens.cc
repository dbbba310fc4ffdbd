#include <algorithm>
#include <array>
#include <thread>

#include <fmt/format.h>

#include "cli/failure.h"
#include "cli/output.h"
#include "cli/security/commands.h"
#include "cli/tabulate.h"
#include "security/token.h"

namespace gyre::cli {
namespace {

constexpr auto kRoleNames = std::to_array<const char*>({"read", "write", "admin"});

const char* role_name(Clearance role) { return kRoleNames.at(static_cast<size_t>(role)); }

// Each peer checks tokens by its own copy of the cluster state, and reports how new that is. If this command
// has revoked its own token it gets no more reports, and each peer must be heard to refuse it.
void await_every_peer(const CommonOptions& options, const Status& agreed) {
  const Instant deadline = steady_now() + options.timeout.value_or(kDefaultTimeout);
  const auto inspect = [&](const std::vector<Address>& peers) {
    return Client(peers, Routing::given, options.security)
        .send({.action = Inspect{}, .timeout = std::max<Duration>(deadline - steady_now(), 1ms)});
  };
  std::vector<Address> behind(agreed.peers.size());
  std::ranges::transform(agreed.peers, behind.begin(), &PeerStatus::address);
  do {
    const Reply reply = inspect(options.addresses());
    const auto* status = std::get_if<Status>(&reply.result);
    for (const PeerStatus& peer : (status != nullptr ? *status : agreed).peers) {
      if (peer.liveness == Liveness::dead || peer.report.epoch >= agreed.state->epoch ||
          (reply.outcome == Outcome::not_allowed && inspect({peer.address}).outcome == Outcome::not_allowed))
        std::erase(behind, peer.address);
    }
    if (behind.empty()) return;
    std::this_thread::sleep_for(10ms);
  } while (steady_now() < deadline);
  remark(fmt::format("gyre: done, but {} may not know of it yet", fmt::join(behind, ", ")));
}

}  // namespace

// A token's name has only letters, digits and a few marks, none of which JSON escapes.
void run_token_create(const CommonOptions& options, const std::string& name, Clearance role) {
  const std::string token = make_token();
  const Reply reply = Session(options).send(CreateToken{{name, role, hash_token(token)}});
  if (reply.outcome == Outcome::unknown)
    throw Failure(reply.outcome, reply.error + " If `gyre token list` shows it, revoke it: nobody has it.");
  await_every_peer(options, result_of<Status>(reply));
  print(options.json ? fmt::format(R"({{"name":"{}","role":"{}","token":"{}"}})"
                                   "\n",
                                   name, role_name(role), token)
                     : token + '\n');
  if (output_is_terminal()) remark("Keep it now: the cluster has only its hash, and cannot show it again.");
}

void run_token_revoke(const CommonOptions& options, const std::string& name) {
  if (is_token(name)) throw std::invalid_argument("give the token's name, as `gyre token list` shows it");
  await_every_peer(options, result_of<Status>(Session(options).send(RevokeToken{name})));
}

void run_token_list(const CommonOptions& options) {
  const Status status = Session(options).inspect();
  const std::vector<Grant>& grants = status.state->grants;
  // Others are shown none, and a cluster that has tokens always has an admin's.
  if (grants.empty() && !options.security.token.empty())
    throw Failure(Outcome::not_allowed, "this needs a token with the role admin");
  std::vector<Row> rows = {{"NAME", "ROLE"}};
  for (const Grant& grant : grants) {
    if (grant.revoked) continue;
    rows.push_back({grant.name, role_name(grant.clearance)});
    if (options.json)
      print(fmt::format(R"({{"name":"{}","role":"{}"}})"
                        "\n",
                        grant.name, role_name(grant.clearance)));
  }
  if (!options.json) print(tabulate("<<", rows));
}

}  // namespace gyre::cli
