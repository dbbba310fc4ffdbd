#include "cli/view/scene.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/text.h"

namespace gyre::cli {
namespace {

constexpr size_t kMostEvents = 100;
constexpr size_t kMostTrafficSamples = 100;

const char* news_of(Role role) {
  switch (role) {
    case Role::joining:
      return "is joining";
    case Role::member:
      return "has its share, and is a member";
    case Role::router:
      return "has joined as a router";
    case Role::leaving:
      return "is leaving";
    case Role::evicted:
      return "stayed dead, and is evicted";
    case Role::lost:
      return "is removed by force";
  }
  return "";
}

std::optional<Epoch> running_move(const Status& status) {
  return status.state->move ? std::optional(status.state->move->since) : std::nullopt;
}

// Tells how `after` differs from `before`, in the order in which such things happen.
void narrate(const Scene& before, const Scene& after, const auto& tell) {
  const Status& old = *before.status;
  const Status& now = *after.status;
  if (now.state->cluster != old.state->cluster) {
    tell("The cluster has a new id, " + to_string(now.state->cluster), kWarning);
  }
  if (now.state->settings != old.state->settings) tell("The settings have changed", kPlain);
  if (running_move(old) && running_move(old) != running_move(now)) tell("The move has ended", kPlain);
  for (const PeerRow& row : before.rows) {
    if (after.find(row.id) == nullptr) tell(row.address + " is no longer a member", kPlain);
  }
  for (const PeerRow& row : after.rows) {
    const PeerRow* was = before.find(row.id);
    const bool dead = row.liveness == Liveness::dead;
    if (was != nullptr && dead != (was->liveness == Liveness::dead)) {
      tell(row.address + (dead ? " is dead" : " is back"), dead ? kBad : kGood);
    }
    if (was == nullptr || was->role != row.role) {
      tell(fmt::format("{} {}", row.address, news_of(row.role)),
           row.role == Role::evicted ? kWarning : kPlain);
    }
  }
  if (running_move(now) && running_move(old) != running_move(now)) {
    tell(format_share(after.placement->share_where(std::mem_fn(&Span::moving))) +
             " of the ring is getting a new replica",
         kBusy);
  }
  if (now.share_without_quorum != old.share_without_quorum) {
    const bool lacking = now.share_without_quorum > 0;
    tell(lacking ? format_share(now.share_without_quorum) + " of the ring has no quorum"
                 : "Every key has a quorum",
         lacking ? kBad : kGood);
  }
}

void deal_inks(const std::vector<PeerRow>& rows, std::map<Address, Ink>& inks) {
  std::erase_if(inks,
                [&](const auto& ink) { return std::ranges::count(rows, ink.first, &PeerRow::address) == 0; });
  for (const PeerRow& row : rows) {
    Ink ink;
    while (std::ranges::any_of(inks, [&](const auto& taken) { return taken.second.number == ink.number; })) {
      ++ink.number;
    }
    inks.try_emplace(row.address, ink);
  }
}

}  // namespace

void Scene::update(const Reply& poll, WallTime now) {
  const auto* fresh = std::get_if<Status>(&poll.result);
  trouble = poll.error;
  // After a change of peer, the new one may lag behind the old.
  if (fresh == nullptr || (status && status->state->supersedes(*fresh->state))) return;

  const Scene before{status, rows, placement};
  status = *fresh;
  rows = peer_rows(*fresh);
  placement = std::make_shared<const Placement>(*fresh->state);
  hot = Atlas(*fresh).hot_spots();
  deal_inks(rows, inks);
  traffic.push_back(0);
  for (const PeerRow& row : rows) {
    if (row.liveness == Liveness::alive) traffic.back() += row.report.requests_per_second;
  }
  if (traffic.size() > kMostTrafficSamples) traffic.pop_front();
  if (before.status) {
    narrate(before, *this, [&](std::string text, Style style) { add({now, std::move(text), style}); });
  } else {
    add({now, "Watching cluster " + to_string(fresh->state->cluster), kQuiet});
  }
}

void Scene::add(Event event) {
  events.push_back(std::move(event));
  if (events.size() > kMostEvents) events.pop_front();
}

const PeerRow* Scene::find(PeerId id) const {
  const auto row = std::ranges::find(rows, id, &PeerRow::id);
  return row == rows.end() ? nullptr : &*row;
}

}  // namespace gyre::cli
