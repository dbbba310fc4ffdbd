// The two ways to see the demo: a tour that runs by itself, and a cluster to play with.
#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/demo/stage.h"
#include "cli/failure.h"
#include "cli/output.h"

namespace gyre::cli {
namespace {

constexpr Duration kTourEvictAfter = 3s;
// Long enough to restart a peer by hand.
constexpr Duration kPlayEvictAfter = 10s;

void kill_and_await_news(Stage& stage, const Address& peer) {
  stage.fleet().kill(peer);
  stage.await("news of the death", [&] {
    return std::ranges::none_of(stage.scene().rows, [&](const PeerRow& row) {
      return row.address == peer && row.liveness != Liveness::dead;
    });
  });
}

// Returns the last words, for after the screen has been given back.
std::string tour(const DemoOptions& options) {
  Stage stage(options, kTourEvictAfter);
  stage.open();
  const std::vector<Address> peers = stage.fleet().serving();
  const auto settle = [&] {
    stage.await_calm();
    stage.linger(1s);
  };
  settle();

  stage.announce(fmt::format("Killing {}. Its keys have two more copies, so traffic goes on.", peers[1]));
  kill_and_await_news(stage, peers[1]);
  stage.linger(1s);

  stage.announce("Restarting it. It fetches the writes that it missed.");
  stage.fleet().restart(peers[1]);
  settle();

  stage.announce(fmt::format("Adding {}. It takes its share from all the others.", stage.fleet().add()));
  settle();

  stage.announce(fmt::format("Retiring {}. It hands over its data and exits.", peers[0]));
  stage.retire(peers[0]);
  stage.await("the peer to exit", [&] { return !stage.fleet().runs(peers[0]); });
  settle();

  if (stage.fleet().running() > stage.scene().status->state->settings.replicas) {
    stage.announce(fmt::format("Killing {} for good. The others evict it and copy its keys anew.", peers[2]));
    kill_and_await_news(stage, peers[2]);
    settle();
  }

  stage.announce("Reading every key back.");
  stage.verify();
  return fmt::format("All {} keys survived. Of {} along the way, {} failed, and no read was wrong.\n",
                     format_count(Workload::kKeys), counted(stage.workload().requests, "request", "requests"),
                     format_count(stage.workload().failures));
}

class Game {
 public:
  explicit Game(const DemoOptions& options) : stage_(options, kPlayEvictAfter) {}

  [[noreturn]] void play() {
    stage_.open();
    stage_.look().keys = {{"↑↓", "select"}, {"k", "kill"},   {"r", "restart"},
                          {"a", "add"},     {"l", "retire"}, {"q", "quit"}};
    stage_.announce(fmt::format("Press a key below, or in another terminal: gyre get user:1 --node {}",
                                parse_address(selected()).port));
    while (true) {
      for (const char key : stage_.tick()) press(key);
      selected();
    }
  }

 private:
  // Moves the selection to the first peer if its own is gone.
  Address selected() {
    const Scene& scene = stage_.scene();
    if (scene.find(stage_.look().selected) == nullptr) stage_.look().selected = scene.rows.front().id;
    return scene.find(stage_.look().selected)->address;
  }

  void press(char key) try {
    if (key == 'k') {
      kill();
    } else if (key == 'r') {
      restart();
    } else if (key == 'a') {
      stage_.tell("You started " + stage_.fleet().add());
    } else if (key == 'l') {
      stage_.retire(selected());
      stage_.tell(fmt::format("You asked {} to retire", selected()));
    } else {
      return;
    }
    stage_.announce("");
  } catch (const std::invalid_argument& refusal) {
    stage_.tell(refusal.what(), kWarning);
  }

  void kill() {
    stage_.fleet().kill(selected());
    killed_.push_back(selected());
    stage_.tell("You killed " + selected());
  }

  // The selected peer if it is down, and otherwise the last one killed, which may be off the list by now.
  void restart() {
    const Address peer = killed_.empty() || !stage_.fleet().runs(selected()) ? selected() : killed_.back();
    stage_.fleet().restart(peer);
    std::erase(killed_, peer);
    stage_.tell("You restarted " + peer);
  }

  Stage stage_;
  std::vector<Address> killed_;
};

}  // namespace

void run_demo(const DemoOptions& options) {
  catch_interrupts();
  const bool by_hand = !options.tour && Terminal::available() && isatty(STDIN_FILENO) != 0;
  try {
    if (by_hand) Game(options).play();
    print(tour(options));
  } catch (const Quit&) {
    // A script must not take a tour that was cut short for one that passed.
    if (!by_hand && interrupted()) throw Failure(Outcome::failed, "the tour was interrupted");
    remark("The demo has stopped its peers and deleted their data.");
  }
}

}  // namespace gyre::cli
