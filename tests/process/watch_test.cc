#include <array>
#include <csignal>

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "tests/process/harness.h"

namespace gyre::test {
namespace {

// A terminal with the test in the user's seat.
class Screen {
 public:
  Screen() : master_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK)) {
    REQUIRE(unlockpt(master_) == 0);
    REQUIRE(ptsname_r(master_, name_.data(), name_.size()) == 0);
  }

  cli::Launch launch(Words words, const Sandbox& sandbox) const {
    return {std::move(words), sandbox.environment, sandbox.path(), name_.data(), name_.data(), name_.data()};
  }

  void await(std::string_view text) {
    eventually(fmt::format("the screen shows '{}'", text), [&] {
      std::array<char, 4096> bytes{};
      for (ssize_t count = 0; (count = read(master_, bytes.data(), bytes.size())) > 0;)
        shown.append(bytes.data(), count);
      return mentions(shown, text);
    });
  }

  void type(char key) const { REQUIRE(write(master_, &key, 1) == 1); }

  bool echoes() const {
    termios mode{};
    REQUIRE(tcgetattr(master_, &mode) == 0);
    return (mode.c_lflag & ECHO) != 0;
  }

  std::string shown;

 private:
  kj::AutoCloseFd master_;
  std::array<char, 64> name_{};
};

constexpr std::string_view kBackToTheShell = "\x1b[?25h\x1b[?1049l";

TEST_CASE("`watch` outlives the peer that it asks, and gives the terminal back when it quits") {
  Cluster cluster(3);
  Screen screen;
  cli::Child watch(screen.launch({GYRE_PROGRAM, "watch", "--node", cluster[0].address()}, cluster));
  screen.await("as seen by " + cluster[0].address());
  CHECK_FALSE(screen.echoes());
  CHECK_MENTIONS(screen.shown, ";38;5;");

  cluster[0].kill();
  screen.await(cluster[0].address() + " is dead");
  screen.type('q');
  screen.await(kBackToTheShell);
  eventually("it exits", [&] { return watch.exit_code().has_value(); });
  CHECK(watch.exit_code() == 0);
  CHECK(screen.echoes());
}

TEST_CASE("`watch` honours NO_COLOR, and gives the terminal back when a signal ends it") {
  Cluster cluster(1);
  cluster.environment.emplace_back("NO_COLOR=1");
  for (const int signal : {SIGINT, SIGTERM}) {
    Screen screen;
    cli::Child watch(screen.launch({GYRE_PROGRAM, "watch", "--node", cluster[0].address()}, cluster));
    screen.await("settled");
    watch.signal(signal);
    screen.await(kBackToTheShell);
    eventually("the terminal echoes", [&] { return screen.echoes(); });
    CHECK_FALSE(mentions(screen.shown, ";38;5;"));
  }
}

}  // namespace
}  // namespace gyre::test
