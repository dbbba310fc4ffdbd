#pragma once

#include <cstdint>

#include "cli/bench/results.h"

namespace gyre::cli::bench {

// Runs the workload on the options' table, which is loaded, until its time is up or the user interrupts it.
// Returns once every operation that was begun has ended. A wrong reply counts as Outcome::failed.
Results drive(const CommonOptions& common, const Options& options, uint64_t first_insert);

}  // namespace gyre::cli::bench
