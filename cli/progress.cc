#include "cli/progress.h"

#include <cstdio>

#include <unistd.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "client/clock.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

constexpr Duration kLogInterval = 1s;
constexpr Duration kStall = 2s;
// Notes may hold a countdown, which is no reason to repeat them every second.
constexpr Duration kReasonsInterval = 10s;

std::string summary(const Status& status) {
  if (!status.state->move) return activity(status);
  uint64_t moved = 0;
  for (const PeerRow& row : peer_rows(status)) moved += row.received_bytes;
  return fmt::format("{} ({})", activity(status), format_bytes(moved));
}

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_log_line_(steady_now() + kLogInterval) {}

Progress::~Progress() { redraw(""); }

void Progress::show(const Reply& poll) {
  if (const auto* status = std::get_if<Status>(&poll.result)) return show(summary(*status), status->notes);
  show("waiting for a peer", {poll.error});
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
    redraw("");
    for (const std::string& reason : reasons) remark(reason);
    reasons_ = reasons;
    next_reasons_ = now + kReasonsInterval;
  }
  redraw(line);
}

void Progress::redraw(const std::string& line) const {
  if (on_terminal_) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

}  // namespace gyre::cli
