// Tells a waiting user, on standard error, how long work is going.
#pragma once

#include <string>
#include <vector>

#include "wire/request.h"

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
  // How a change of the ring is going, by the reply to an Inspect.
  void show(const Reply& poll);

 private:
  void redraw(const std::string& line) const;

  bool on_terminal_;
  std::string line_;
  Instant changed_;
  Instant next_log_line_;
  std::vector<std::string> reasons_;
  Instant next_reasons_;
};

}  // namespace gyre::cli
