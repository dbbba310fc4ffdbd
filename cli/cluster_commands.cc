#include <algorithm>

#include <fmt/format.h>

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

std::string staged_words(std::string_view change) {
  return fmt::format("Staged {}. Rebalancing is manual, so nothing has moved yet.", change);
}

// Throws a Failure if it is to stay after all.
bool is_gone(const Status& status, PeerId peer) {
  const Member* member = status.state->find(peer);
  if (member != nullptr && member->role == Role::member)
    throw Failure(Outcome::failed, fmt::format("the change was cancelled, and {} stays", member->address));
  return member == nullptr;
}

using Test = std::function<bool(const Status&)>;

// A change can come to be staged later, too: if rebalancing turns manual, or its move is given up.
Status until_staged_or_done(const CommonOptions& options, const Status& agreed, const Test& staged,
                            const Test& done, const std::vector<PeerId>& going = {}) {
  if (staged(agreed)) return agreed;
  return see_through(options, agreed, [&](const Status& now) { return done(now) || staged(now); }, going);
}

}  // namespace

void run_status(const CommonOptions& options, bool wait) {
  Session session(options);
  const Wait settling = {.until = &Status::settled,
                         .timeout = options.timeout,
                         .longest_silence = options.timeout.value_or(kTimeToStart),
                         .giving_up = Outcome::unavailable};
  const Status status =
      wait ? follow(Follower(options.addresses(), options.security), settling) : session.inspect();
  if (wait) session.remember(status);
  print(options.json ? status_json(status) : status_report(status));
}

void run_settings(const CommonOptions& options, const Flags& changes) {
  const Settings wanted = configure_node(changes, [](const std::string&) { return ""; }).settings;
  Configure configure;
  if (changes.contains("replicas")) configure.replicas = wanted.replicas;
  if (changes.contains("evict-after")) configure.evict_after = wanted.evict_after;
  if (changes.contains("transfer-rate"))
    configure.transfer_bytes_per_second = wanted.transfer_bytes_per_second;
  if (changes.contains("rebalance")) configure.rebalance = wanted.rebalance;
  if (changes.contains("range-size")) configure.range_bytes = wanted.range_bytes;

  Session session(options);
  const Status status = changes.empty() ? session.inspect() : result_of<Status>(session.send(configure));
  print(options.json ? settings_json(status.state->settings) : settings_report(status.state->settings));
  if (!changes.empty() && status.staged) remark(kStagedAdvice);
}

void run_weight(const CommonOptions& options, const std::string& name, double weight) {
  Session session(options);
  const Member peer = find_member(*session.inspect().state, name);
  const Status agreed = result_of<Status>(session.send(Reweigh{peer.id, weight}));
  const auto has_it = [&](const Layout& layout) {
    const auto holder = std::ranges::find(layout.ring.holders, peer.id, &Holder::id);
    return holder == layout.ring.holders.end() || holder->weight == weight;
  };
  const auto staged = [&](const Status& now) {
    const ClusterState& state = *now.state;
    return state.settings.rebalance == Rebalance::manual &&
           !has_it(state.move ? state.move->target : state.layout);
  };
  const auto done = [&](const Status& now) {
    if (const Member* member = now.state->find(peer.id); member == nullptr || member->weight != weight)
      throw Failure(Outcome::failed, "the change was cancelled or overruled before it was done");
    return has_it(now.state->layout);
  };
  const Status status = until_staged_or_done(options, agreed, staged, done);
  conclude(options, status,
           staged(status) ? staged_words(fmt::format("a weight of {} for {}", weight, peer.address))
                          : fmt::format("{} has a weight of {}.", peer.address, weight));
}

void run_leave(const CommonOptions& options) {
  const CommonOptions pinned = options.pinned();
  Session session(pinned);
  const Status agreed = result_of<Status>(session.send(Leave{}));
  session.remember(agreed);
  const auto staged = [&](const Status& now) { return awaits_commit(*now.state, agreed.self); };
  const auto has_exited = [&](const Status& now) {
    if (!is_gone(now, agreed.self)) return false;
    Client client(pinned.nodes, Routing::given, options.security);
    const Reply poll = client.send(kPoll);
    // A supervisor may have started it again at once, under a new id.
    const auto* status = std::get_if<Status>(&poll.result);
    return !client.peer() || (status != nullptr && status->self != agreed.self);
  };
  const Status status = until_staged_or_done(options, agreed, staged, has_exited, {agreed.self});
  conclude(options, status,
           staged(status) ? staged_words("the leave of " + pinned.nodes.front())
                          : fmt::format("{} has handed over its data and exited.", pinned.nodes.front()));
}

void run_remove(const CommonOptions& options, const std::vector<std::string>& names, bool force) {
  Session session(options);
  const Status before = session.inspect();
  const Remove remove{members_named(before, names), force};
  const Status agreed = result_of<Status>(session.send(remove));
  const auto all_staged = [&](const Status& now) {
    return std::ranges::all_of(remove.peers, [&](PeerId peer) { return awaits_commit(*now.state, peer); });
  };
  const auto none_under_way = [&](const Status& now) {
    return std::ranges::all_of(
        remove.peers, [&](PeerId peer) { return is_gone(now, peer) || awaits_commit(*now.state, peer); });
  };
  const Status status = until_staged_or_done(options, agreed, all_staged, none_under_way, remove.peers);
  std::vector<PeerId> staged;
  std::vector<PeerId> gone;
  for (const PeerId peer : remove.peers) (awaits_commit(*status.state, peer) ? staged : gone).push_back(peer);

  std::vector<std::string> words;
  if (!gone.empty()) words.push_back(fmt::format("Removed {}.", listed(addresses_of(gone, before))));
  if (agreed.state->cluster != before.state->cluster)
    words.emplace_back("No majority was left, so the survivors go on under a new cluster id.");
  if (!staged.empty())
    words.push_back(staged_words("the removal of " + listed(addresses_of(staged, before))));
  conclude(options, status, fmt::to_string(fmt::join(words, " ")));
}

}  // namespace gyre::cli
