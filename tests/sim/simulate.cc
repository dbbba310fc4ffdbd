// Runs seeds of the simulator, and stops at the first that fails:
//
//     simulate FIRST LAST    a range of seeds
//     simulate SEED          one seed, with its whole story
#include <cstdio>
#include <exception>
#include <string>

#include <fmt/core.h>

#include "tests/sim/storm.h"

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::invalid_argument("give one seed, or the first and the last");
  const uint64_t first = std::stoull(argv[1]);
  const uint64_t last = std::stoull(argv[argc - 1]);
  gyre::sim::Verdict total;
  for (uint64_t seed = first; seed <= last; ++seed) {
    const gyre::sim::Verdict verdict = gyre::sim::run_storm(seed, argc == 2);
    if (verdict.failure) {
      fmt::print("seed {} failed: {}\n", seed, *verdict.failure);
      return 1;
    }
    total.operations += verdict.operations;
    total.faults += verdict.faults;
    total.moves += verdict.moves;
    total.purges += verdict.purges;
    total.splits += verdict.splits;
    total.merges += verdict.merges;
    total.pins += verdict.pins;
    total.spreads += verdict.spreads;
    total.indexed_answers += verdict.indexed_answers;
  }
  fmt::print(
      "seeds {} to {} passed, with {} operations, {} indexed queries, {} faults, {} moves, {} purges, {} "
      "splits, {} merges, {} pins and {} spreads\n",
      first, last, total.operations, total.indexed_answers, total.faults, total.moves, total.purges,
      total.splits, total.merges, total.pins, total.spreads);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "simulate: %s\n", error.what());
  return 2;
}
