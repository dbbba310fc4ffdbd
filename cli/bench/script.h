// Which operations a benchmark makes, and when. It has no clock and no I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "base/random.h"
#include "cli/bench/options.h"

namespace gyre::cli::bench {

inline constexpr double kZipfExponent = 0.99;
inline constexpr uint32_t kLongestScan = 100;

// One of `count` ranks from zero. The Nth has 1/N^kZipfExponent of the first one's chance.
uint64_t zipf_rank(Random& random, uint64_t count);

struct Operation {
  Kind kind{};
  uint64_t record = 0;
  uint16_t edition = 0;  // That it writes.
  uint32_t length = 0;   // Of a scan.

  bool operator==(const Operation&) const = default;
};

class Script {
 public:
  // The loaded records are numbered from zero, and inserted ones from `first_insert`.
  Script(const Options& options, uint64_t first_insert);

  Operation next();
  // An inserted record is chosen only once its insert and all earlier ones have ended.
  void inserted(uint64_t record);

 private:
  uint64_t choose_record();

  Options options_;
  Random random_;
  uint64_t first_insert_;
  uint64_t next_insert_;
  uint64_t first_pending_;
  std::set<uint64_t> ended_early_;
};

// At a fixed rate, an operation is timed from when it was due, however late it begins. Otherwise a stall
// would hide from the figures all the operations that it kept from being sent.
class Schedule {
 public:
  Schedule(const Options& options, Instant start);

  // The time to count from, if another operation is to begin now. At a fixed rate, those that were due
  // before the end may still be taken after it.
  std::optional<Instant> take(Instant now);
  // When `take` next has one, at a fixed rate. It may have passed.
  Instant due() const;
  // How many were due before the end, and have not been taken.
  uint64_t backlog() const;

  Instant end() const { return end_; }
  void end_by(Instant time) { end_ = std::min(end_, time); }

 private:
  std::optional<uint64_t> rate_;
  Instant start_;
  Instant end_;
  uint64_t taken_ = 0;
};

}  // namespace gyre::cli::bench
