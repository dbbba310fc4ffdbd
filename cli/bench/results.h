// What a benchmark measured, and how that is reported.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/quantiles.h"
#include "cli/bench/options.h"

namespace gyre::cli::bench {

using Times = Quantiles<128>;

class Results {
 public:
  struct Second {
    uint64_t operations = 0;
    uint64_t failed = 0;
    Duration p99{};
    Duration most{};
  };
  struct Error {
    uint64_t count = 0;
    std::string first;
  };

  // For an operation that ended so long after the start, and no sooner than the one before it. One that
  // failed counts like any other, since it too kept its caller waiting.
  void add(Kind kind, Duration ended, Duration latency, const Reply& reply);

  const Times& all() const { return all_; }
  uint64_t failed() const;
  std::vector<Second> series() const;
  // Throws a Failure that names the errors, if there were any.
  void require_no_errors() const;

  std::string text(const Options& options) const;
  std::string json(const Options& options) const;

  std::optional<Duration> loading;  // None if the table had been kept.
  Duration elapsed{};
  bool interrupted = false;
  uint64_t unsent = 0;
  uint64_t stale = 0;  // Reads at consistency one that missed a record, as they may.

 private:
  Second this_second() const;
  double per_second(const Times& times) const;

  Times all_;
  std::map<Kind, Times> by_kind_;
  std::map<Outcome, Error> errors_;
  std::vector<Second> past_seconds_;
  Times this_second_;
  uint64_t failed_this_second_ = 0;
};

}  // namespace gyre::cli::bench
