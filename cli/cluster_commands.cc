#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

// A peer that was started a moment ago listens well within this time.
constexpr Duration kTimeToStart = 10s;

// Follows the cluster from `agreed` until it has settled without the peers that are `going`, and `also`
// holds.
void see_off(const CommonOptions& options, const Status& agreed, const std::vector<PeerId>& going,
             const std::function<bool()>& also, std::string_view farewell) {
  const auto until = [&](const Status& status) {
    const auto is_member = [&](PeerId peer) { return status.state->find(peer) != nullptr; };
    // A peer that lags may not have heard of a joiner at all, and so seem to have seen it go.
    return !agreed.state->supersedes(*status.state) && status.settled &&
           std::ranges::none_of(going, is_member) && also();
  };
  const Status status = follow(Follower(addresses_to_ask(agreed, going), going),
                               {.until = until, .timeout = options.timeout, .giving_up = Outcome::unknown});
  print(options.json ? status_json(status) : legible(farewell) + "\n\n" + status_report(status));
}

}  // namespace

void run_status(const CommonOptions& options, bool wait) {
  Session session(options);
  const Wait settling = {.until = &Status::settled,
                         .timeout = options.timeout,
                         .longest_silence = options.timeout.value_or(kTimeToStart),
                         .giving_up = Outcome::unavailable};
  const Status status = wait ? follow(Follower(options.addresses()), settling) : session.inspect();
  if (wait) session.remember(status);
  print(options.json ? status_json(status) : status_report(status));
}

void run_ring(const CommonOptions& options) {
  const Status status = Session(options).inspect();
  print(options.json ? ring_json(status) : ring_report(status));
}

void run_locate(const CommonOptions& options, const std::string& key) {
  if (const auto fault = Request{.action = Get{key}, .table = options.table}.fault()) {
    throw std::invalid_argument(*fault);
  }
  const Status status = Session(options).inspect();
  const std::string stored = stored_key(find_table(status, options.table).id, key);
  print(options.json ? location_json(status, stored) : location_report(status, stored));
}

void run_settings(const CommonOptions& options, const Flags& changes) {
  const Settings wanted = configure_node(changes, [](const std::string&) { return ""; }).settings;
  Configure configure;
  if (changes.contains("replicas")) configure.replicas = wanted.replicas;
  if (changes.contains("evict-after")) configure.evict_after = wanted.evict_after;
  if (changes.contains("transfer-rate"))
    configure.transfer_bytes_per_second = wanted.transfer_bytes_per_second;

  Session session(options);
  const Status status = changes.empty() ? session.inspect() : result_of<Status>(session.send(configure));
  print(options.json ? settings_json(status.state->settings) : settings_report(status.state->settings));
}

void run_leave(const CommonOptions& options) {
  const CommonOptions pinned = options.pinned();
  Session session(pinned);
  const Status agreed = result_of<Status>(session.send(Leave{}));
  session.remember(agreed);
  const auto has_exited = [&] {
    Client client(pinned.nodes);
    const Reply poll = client.send(kPoll);
    // A supervisor may have started it again at once, under a new id.
    const auto* status = std::get_if<Status>(&poll.result);
    return !client.peer() || (status != nullptr && status->self != agreed.self);
  };
  see_off(options, agreed, {agreed.self}, has_exited,
          fmt::format("{} has handed over its data and exited.", pinned.nodes.front()));
}

void run_remove(const CommonOptions& options, const std::vector<std::string>& names, bool force) {
  Session session(options);
  const Status before = session.inspect();
  Remove remove{.force = force};
  std::vector<Address> addresses;
  for (const std::string& name : names) {
    const Member& peer = find_member(*before.state, name);
    if (contains(remove.peers, peer.id)) continue;
    remove.peers.push_back(peer.id);
    addresses.push_back(peer.address);
  }
  const Status agreed = result_of<Status>(session.send(remove));
  std::string farewell = fmt::format("Removed {}.", listed(addresses));
  if (agreed.state->cluster != before.state->cluster) {
    farewell += " No majority was left, so the survivors go on under a new cluster id.";
  }
  see_off(options, agreed, remove.peers, [] { return true; }, farewell);
}

}  // namespace gyre::cli
