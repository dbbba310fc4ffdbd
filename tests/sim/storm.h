// One seed of the simulator: a cluster of random shape, under load, with faults and changes all mixed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace gyre::sim {

struct Verdict {
  std::optional<std::string> failure;
  size_t operations = 0;  // That succeeded. At least 1,000.
  size_t faults = 0;      // At least 5.
  size_t moves = 0;       // That ended under load. At least 1.
  size_t purges = 0;      // How often the horizon moved under load.
  size_t indexed_answers = 0;
  // Also under load.
  size_t splits = 0;
  size_t merges = 0;
  size_t pins = 0;
  size_t spreads = 0;
  uint64_t fingerprint = 0;
};

Verdict run_storm(uint64_t seed, bool verbose = false);

}  // namespace gyre::sim
