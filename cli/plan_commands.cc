// Rebalancing under an operator's control.
#include <algorithm>

#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/layout_reports.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {

void run_plan(const CommonOptions& options) {
  const Status status = result_of<Status>(Session(options).send(ShowPlan{}));
  print(options.json ? outlook_json(status) : outlook_report(status));
}

void run_commit(const CommonOptions& options, const Commit& commit) {
  const Status agreed = result_of<Status>(Session(options).send(commit));
  const std::optional<Move>& move = agreed.state->move;
  std::vector<PeerId> going;
  for (const Holder& holder : agreed.state->layout.ring.holders) {
    if (move && !move->target.ring.holds(holder.id)) going.push_back(holder.id);
  }
  bool arrived = !move;  // Once it has, later moves do not count against it.
  const auto done = [&](const Status& status) {
    arrived = arrived || is_carried_out(*agreed.state, *status.state);
    if (!arrived) {
      throw Failure(Outcome::failed,
                    "the layout is not as planned: the move was taken back, or another has "
                    "followed it. See `gyre status`");
    }
    return std::ranges::none_of(going, [&](PeerId peer) { return status.state->find(peer) != nullptr; });
  };
  conclude(options, see_through(options, agreed, done, going), "The plan is carried out.");
}

void run_cancel(const CommonOptions& options) {
  const Status after = result_of<Status>(Session(options).send(Cancel{}));
  std::string words = "Cancelled the changes that were not yet done.";
  if (after.staged) {
    words +=
        " Joins, evictions and splits cannot be withdrawn, and stay staged. To send a joiner away, "
        "`gyre remove` it.";
  }
  conclude(options, after, words);
}

}  // namespace gyre::cli
