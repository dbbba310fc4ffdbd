// Rebalancing under an operator's control.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/layout_reports.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"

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
  const auto done = [&](const Status& status) {
    if (move && status.state->layout.since < move->target.since)
      throw Failure(Outcome::failed, "the move was taken back before it was done. See `gyre status`");
    return true;
  };
  conclude(options, see_through(options, agreed, done, going), "The plan is carried out.");
}

void run_cancel(const CommonOptions& options) {
  Session session(options);
  const Status before = session.inspect();
  const Status after = result_of<Status>(session.send(Cancel{}));
  const ClusterState& was = *before.state;
  std::string words = was.move        ? "Took back the move."
                      : was.blueprint ? fmt::format("Dropped plan {}.", was.blueprint->id)
                                      : "Withdrew the staged changes.";
  if (after.staged) {
    words +=
        " Joins, evictions and splits cannot be withdrawn, and stay staged. To send a joiner away, "
        "`gyre remove` it.";
  }
  conclude(options, after, words);
}

}  // namespace gyre::cli
