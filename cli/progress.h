// Tells a waiting user, on standard error, how long work is going.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace gyre::cli {

inline constexpr Duration kPollInterval = 100ms;

// A terminal gets one line that is redrawn, and a log gets a line now and then. When nothing has moved
// for a while, both get the reasons.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& line, const std::vector<std::string>& reasons = {});
  // For a line, from a part between 0 and 1. A log gets only the percentage.
  std::string bar(double done) const;
  // Makes way for other output. The next `show` draws the line again.
  void clear() const { redraw(""); }

 private:
  void redraw(const std::string& line) const;

  bool on_terminal_;
  std::string line_;
  Instant changed_;
  Instant next_log_line_;
  std::vector<std::string> reasons_;
  Instant next_reasons_;
};

// A line of progress, for work that counts records.
class Meter {
 public:
  Meter();

  void count(uint64_t records, std::optional<double> done);
  void clear() const { progress_.clear(); }

 private:
  Progress progress_;
  Instant start_;
  Instant next_;
};

}  // namespace gyre::cli
