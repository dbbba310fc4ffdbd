#include "cli/follower.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

std::string work_in(const Status& status, const Wait& wait) {
  if (wait.work) return wait.work(status);
  if (!status.state->move) return activity(status);
  uint64_t moved = 0;
  for (const PeerRow& row : peer_rows(status)) moved += row.received_bytes;
  return fmt::format("{} ({})", activity(status), format_bytes(moved));
}

std::string why_unfinished(const Reply& poll, const Wait& wait) {
  const auto* status = std::get_if<Status>(&poll.result);
  if (status == nullptr) return poll.error;
  std::string why =
      fmt::format("the cluster goes on by itself ({}).", wait.work ? wait.work(*status) : activity(*status));
  for (const std::string& note : status->notes) why += ' ' + note;
  return why;
}

}  // namespace

Follower::Follower(const std::vector<Address>& first, const Security& security, std::vector<PeerId> going)
    : client_(first, Routing::given, security), going_(std::move(going)) {}

Reply Follower::poll() {
  Reply reply = client_.send(kPoll);
  in_touch_ = client_.peer().has_value();
  const auto* status = std::get_if<Status>(&reply.result);
  if (status == nullptr) {
    client_.move_on();
    return reply;
  }
  std::vector<Address> peers = addresses_to_ask(*status, going_);
  // The user may know this peer by another name than the cluster does, and that name is known to work.
  const bool stays = status->state->find(status->self) != nullptr && !contains(going_, status->self);
  if (stays && std::ranges::count(peers, *client_.peer()) == 0) peers.push_back(*client_.peer());
  if (!peers.empty()) client_.set_peers(peers);
  return reply;
}

Status follow(Follower follower, const Wait& wait) {
  const Instant start = steady_now();
  Instant heard = start;
  Progress progress;
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    const Reply poll = follower.poll();
    if (poll.outcome == Outcome::not_allowed) throw Failure(poll.outcome, poll.error);
    const auto* status = std::get_if<Status>(&poll.result);
    if (status != nullptr && wait.until(*status)) return *status;
    const Instant now = steady_now();
    if (follower.in_touch()) heard = now;
    if (wait.longest_silence && now - heard > *wait.longest_silence)
      throw Failure(wait.giving_up, poll.error);
    if (wait.timeout && now - start > *wait.timeout) {
      throw Failure(wait.giving_up, fmt::format("stopped waiting after {}: {}",
                                                format_duration(*wait.timeout), why_unfinished(poll, wait)));
    }
    status != nullptr ? progress.show(work_in(*status, wait), status->notes)
                      : progress.show("waiting for a peer", {poll.error});
  }
}

Status see_through(const CommonOptions& options, const Status& agreed,
                   const std::function<bool(const Status&)>& done, const std::vector<PeerId>& going) {
  const auto until = [&](const Status& status) {
    // A peer that lags may not have heard of a joiner at all, and so seem to have seen it go.
    return !agreed.state->supersedes(*status.state) && !status.state->move && done(status) && status.settled;
  };
  return follow(Follower(addresses_to_ask(agreed, going), options.security, going),
                {.until = until, .timeout = options.timeout, .giving_up = Outcome::unknown});
}

void conclude(const CommonOptions& options, const Status& status, std::string_view words) {
  print(options.json ? status_json(status) : legible(words) + "\n\n" + status_report(status));
}

}  // namespace gyre::cli
