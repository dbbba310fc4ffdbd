// A running demo: its peers, its traffic, and the live view or, with no terminal, lines of text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "cli/commands.h"
#include "cli/demo/fleet.h"
#include "cli/demo/workload.h"
#include "cli/view/live_view.h"
#include "cli/view/observer.h"

namespace gyre::cli {

// Thrown by whatever waits, when the user quits or a signal asks the demo to end.
struct Quit : std::exception {};

class Stage {
 public:
  Stage(const DemoOptions& options, Duration evict_after);

  // Waits for the peers to form a cluster, stores the sample data and starts the traffic.
  void open();
  // Stops the traffic, and throws a Failure unless every key holds what it should.
  void verify();

  // Lets one frame pass, and returns the keys that were pressed.
  std::string tick();
  // Throws a Failure if it takes far longer than it should.
  void await(std::string_view what, const std::function<bool()>& done);
  // Until the running peers, and no others, are the live members of a settled cluster.
  void await_calm();
  // Gives a viewer time to look.
  void linger(Duration time);

  void announce(const std::string& caption);
  void tell(std::string event, Style style = kPlain) { observer_.tell(std::move(event), style); }
  void retire(const Address& peer);

  Fleet& fleet() { return fleet_; }
  const Workload& workload() const { return workload_; }
  const Scene& scene() const { return scene_; }
  // Only on a terminal.
  Look& look() { return view_->look; }

 private:
  void perform(void (Workload::*task)(const std::stop_token&));

  // In this order, the screen is given back first, and the peers outlast all that talks to them.
  Fleet fleet_;
  Workload workload_{fleet_};
  Client observer_client_;
  Observer observer_;
  std::jthread traffic_;
  std::jthread errand_;
  std::optional<LiveView> view_;
  Scene scene_;
  bool formed_ = false;
  WallTime printed_until_;
};

}  // namespace gyre::cli
