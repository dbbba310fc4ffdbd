#include "cli/view/terminal.h"

#include <array>
#include <atomic>
#include <csignal>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cli/output.h"

namespace gyre::cli {
namespace {

// The alternate screen, with no cursor and no wrapping.
constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeave = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr std::array kCrashes = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

// Signal handlers need these.
termios shell_mode;
std::atomic<bool> asked_to_end;
std::atomic<bool> asked_to_suspend;

void take_terminal() {
  tcgetattr(STDOUT_FILENO, &shell_mode);
  termios mode = shell_mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  tcsetattr(STDOUT_FILENO, TCSANOW, &mode);
  print(kEnter);
}

void give_back_terminal() {
  [[maybe_unused]] const auto written = ::write(STDOUT_FILENO, kLeave.data(), kLeave.size());
  tcsetattr(STDOUT_FILENO, TCSAFLUSH, &shell_mode);
}

void on_crash(int signal) {
  give_back_terminal();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Terminal::Terminal() : colour_(variable("NO_COLOR").empty()) {
  catch_interrupts();
  take_terminal();
  std::signal(SIGTSTP, [](int) { asked_to_suspend = true; });
  for (const int signal : kCrashes) std::signal(signal, on_crash);
}

Terminal::~Terminal() {
  std::signal(SIGTSTP, SIG_DFL);
  for (const int signal : kCrashes) std::signal(signal, SIG_DFL);
  give_back_terminal();
}

bool Terminal::available() { return output_is_terminal() && variable("TERM") != "dumb"; }

Size Terminal::size() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return window.ws_col > 0 && window.ws_row > 0 ? Size{window.ws_col, window.ws_row} : Size{};
}

void Terminal::show(const Canvas& canvas) {
  if (canvas.size() != shown_size_) shown_.clear();
  shown_size_ = canvas.size();
  shown_.resize(shown_size_.rows);
  std::string changes;
  for (int y = 0; y < shown_size_.rows; ++y) {
    std::string line = canvas.styled_text(y, colour_);
    if (line != shown_[y]) changes += fmt::format("\x1b[{}H{}", y + 1, line);
    shown_[y] = std::move(line);
  }
  print(changes);
}

std::string Terminal::read_keys(Duration wait) {
  if (asked_to_suspend.exchange(false)) {
    give_back_terminal();
    std::raise(SIGSTOP);
    take_terminal();
    shown_.clear();
  }
  // A negative descriptor is ignored, which leaves only the wait.
  pollfd keyboard{.fd = isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : -1, .events = POLLIN};
  if (poll(&keyboard, 1, static_cast<int>(wait / 1ms)) <= 0) return "";
  std::string keys(64, '\0');
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  if (count <= 0) return "q";  // The terminal is gone.
  keys.resize(count);
  for (const std::string prefix : {"\x1b[", "\x1bO"}) {
    boost::replace_all(keys, prefix + 'A', std::string{kUp});
    boost::replace_all(keys, prefix + 'B', std::string{kDown});
  }
  // The letters within other escape sequences are not commands.
  return keys.substr(0, keys.find('\x1b'));
}

void catch_interrupts() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    std::signal(signal, [](int) { asked_to_end = true; });
}

bool interrupted() { return asked_to_end; }

}  // namespace gyre::cli
