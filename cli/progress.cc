#include "cli/progress.h"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/output.h"
#include "client/clock.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

constexpr size_t kBarColumns = 24;
constexpr Duration kLogInterval = 1s;
constexpr Duration kStall = 2s;
// Notes may hold a countdown, which is no reason to repeat them every second.
constexpr Duration kReasonsInterval = 10s;

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_log_line_(steady_now() + kLogInterval) {}

Progress::~Progress() { clear(); }

std::string Progress::bar(double done) const {
  if (!on_terminal_) return format_progress(done);
  const auto filled = static_cast<size_t>(done * kBarColumns);
  return fmt::format("[{:<{}}] {:>4}", std::string(filled, '#'), kBarColumns, format_progress(done));
}

void Progress::show(const std::string& line, const std::vector<std::string>& reasons) {
  const Instant now = steady_now();
  if (line != line_) {
    line_ = line;
    changed_ = now;
    if (!on_terminal_ && now >= next_log_line_) {
      remark(line);
      next_log_line_ = now + kLogInterval;
    }
  }
  if (now - changed_ >= kStall && now >= next_reasons_ && reasons != reasons_) {
    clear();
    for (const std::string& reason : reasons) remark(reason);
    reasons_ = reasons;
    next_reasons_ = now + kReasonsInterval;
  }
  redraw(line);
}

void Progress::redraw(const std::string& line) const {
  if (on_terminal_) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

Meter::Meter() : start_(steady_now()), next_(start_ + kPollInterval) {}

void Meter::count(uint64_t records, std::optional<double> done) {
  const Instant now = steady_now();
  if (now < next_) return;
  next_ = now + kPollInterval;
  const auto rate = static_cast<uint64_t>(static_cast<double>(records) / seconds(now - start_));
  progress_.show(fmt::format("{}{}, {} a second", done ? progress_.bar(std::min(*done, 1.0)) + "  " : "",
                             counted(records, "record", "records"), format_count(rate)));
}

}  // namespace gyre::cli
