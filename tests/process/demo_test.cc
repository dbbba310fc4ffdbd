#include <algorithm>
#include <csignal>

#include "tests/process/harness.h"
#include "tests/process/socket.h"

namespace gyre::test {
namespace {

// Holds a run of free ports for five peers and one more.
struct Demo : Sandbox {
  Demo() {
    while (ports.size() < 6) {
      auto next = cli::Port::reserve(ports.empty() ? 0 : ports.back().number() + 1);
      next ? ports.push_back(std::move(*next)) : ports.clear();
    }
  }

  Job& start_tour() { return start({"demo", "--tour", "--port", std::to_string(ports[0].number())}); }

  bool all_ports_free() const {
    return std::ranges::all_of(
        ports, [](const cli::Port& port) { return cli::Port::reserve(port.number()).has_value(); });
  }
  bool left_files() const {
    return !is_empty(path() / "tmp") || !is_empty(path() / "cache") || exists(path() / "gyre-data");
  }

  std::vector<cli::Port> ports;
};

TEST_CASE("the tour kills, restarts, adds and retires peers, loses no key and leaves nothing behind") {
  Demo demo;
  demo.environment.emplace_back("GYRE_DATA=gyre-data");
  Job& tour = demo.start_tour();
  // Step by step, so that each has the whole of the patience.
  for (const char* step :
       {"is dead", "Restarting", "Adding", "Retiring", "no longer a member", "keys survived"}) {
    eventually(step, [&] { return mentions(tour.out(), step) || tour.child.exit_code(); });
    CHECK_MENTIONS(tour.out(), step);
  }
  CHECK_MESSAGE(tour.finish().code == 0, tour.err());
  CHECK(demo.all_ports_free());
  CHECK_FALSE(demo.left_files());
}

TEST_CASE("a demo that is interrupted or killed takes its peers with it") {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    CAPTURE(signal);
    Demo demo;
    Job& tour = demo.start_tour();
    eventually("the peers are up", [&] { return mentions(tour.out(), "Storing"); });
    CHECK_FALSE(demo.all_ports_free());
    tour.child.signal(signal);
    CHECK(tour.finish().code != 0);
    eventually("the peers are gone", [&] { return demo.all_ports_free(); });
    CHECK(demo.left_files() == (signal == SIGKILL));
  }
}

TEST_CASE("the demo names a port that is busy, and starts nothing") {
  Demo demo;
  Socket::listen(demo.ports[2]);
  const Ran ran = demo.start_tour().finish();
  CHECK(ran.code == 2);
  CHECK_MENTIONS(ran.err, fmt::format("port {} is in use", demo.ports[2].number()));
  CHECK_FALSE(demo.left_files());
}

}  // namespace
}  // namespace gyre::test
