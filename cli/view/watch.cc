#include <stdexcept>

#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/view/live_view.h"
#include "cli/view/observer.h"

namespace gyre::cli {

void run_watch(const CommonOptions& options) {
  if (!Terminal::available()) {
    throw std::invalid_argument("`gyre watch` needs a terminal. In a script, use `gyre status --json`.");
  }
  Follower follower(options.addresses(), options.security);
  if (const Reply poll = follower.poll(); poll.outcome == Outcome::not_allowed)
    throw Failure(poll.outcome, poll.error);
  Observer observer([&] { return follower.poll(); });
  LiveView view;
  view.look.keys = {{"↑↓", "scroll"}, {"q", "quit"}};
  Scene scene;
  do {
    scene = observer.scene();
    const PeerRow* source = scene.status ? scene.find(scene.status->self) : nullptr;
    view.look.footnote = source != nullptr ? "as seen by " + source->address : "";
  } while (view.show(scene));
}

}  // namespace gyre::cli
