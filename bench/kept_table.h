// A table that `gyre bench` loads once, and the runs that are then made on it.
#pragma once

#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "cli/output.h"
#include "tests/process/harness.h"

namespace gyre::test {

// A size from the environment, for a shorter run.
inline uint64_t size_from(const char* variable, uint64_t usual) {
  const std::string text = cli::variable(variable);
  return text.empty() ? usual : std::stoull(text);
}

class BenchRun {
 public:
  explicit BenchRun(Job& job) : job_(job) {}

  // Waits for its end.
  double operator[](const std::string& figure) const {
    while (!job_.child.exit_code()) std::this_thread::sleep_for(50ms);
    REQUIRE_MESSAGE(!job_.out().empty(), job_.err());
    return std::stod(field(job_.out(), "/" + figure));
  }
  void interrupt() const { job_.child.signal(SIGINT); }

 private:
  Job& job_;
};

class KeptTable {
 public:
  static constexpr uint64_t kPeakConcurrency = 768;

  // Runs go through the peers that are running now.
  KeptTable(Cluster& cluster, uint64_t records, uint64_t value_bytes) : cluster_(cluster) {
    Words nodes;
    for (const Peer* peer : cluster.running()) nodes.push_back(peer->address());
    words_ = {"bench",
              "--json",
              "--keep=kept",
              "--distribution=uniform",
              fmt::format("--node={}", fmt::join(nodes, ",")),
              fmt::format("--records={}", records),
              fmt::format("--value-size={}B", value_bytes)};
    REQUIRE(at_peak("put", 0)["failed"] == 0);
  }

  BenchRun at_peak(std::string_view workload, uint64_t seconds) {
    return start(workload, seconds, fmt::format("--concurrency={}", kPeakConcurrency));
  }
  BenchRun at_rate(std::string_view workload, uint64_t seconds, double per_second) {
    return start(workload, seconds, fmt::format("--rate={:.0f}", per_second));
  }

 private:
  BenchRun start(std::string_view workload, uint64_t seconds, const std::string& pace) {
    Words words = words_;
    words.insert(words.end(), {pace, fmt::format("--workload={}", workload),
                               fmt::format("--duration={}s", seconds), fmt::format("--seed={}", ++runs_)});
    return BenchRun(cluster_.start(std::move(words)));
  }

  Cluster& cluster_;
  Words words_;
  size_t runs_ = 0;
};

}  // namespace gyre::test
