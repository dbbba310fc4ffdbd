// The demo's data and traffic, and its record of what each key may hold.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <vector>

#include "cli/demo/fleet.h"

namespace gyre::cli {

// Only one of `load`, `run` and `verify` may be at work at a time. Each ends early when it is stopped.
class Workload {
 public:
  static constexpr size_t kKeys = 2000;

  explicit Workload(Fleet& fleet) : fleet_(fleet), possible_(kKeys) {}

  // Stores every key. Throws a Failure if it cannot.
  void load(const std::stop_token& stop);
  // Light reads and writes, through each peer in turn.
  void run(const std::stop_token& stop);
  // Reads every key. Throws a Failure if one is lost or wrong, or if any earlier read was wrong.
  void verify(const std::stop_token& stop);

  std::atomic<uint64_t> requests = 0;  // Of `run`.
  std::atomic<uint64_t> failures = 0;

 private:
  Reply write(Client& client, size_t key);
  Reply read(Client& client, size_t key);
  void for_every_key(const std::stop_token& stop, Reply (Workload::*step)(Client&, size_t));

  Fleet& fleet_;
  // For each key, the editions of its value that a read may return: the last that was acknowledged, and
  // all whose outcome is unknown.
  struct Editions {
    uint32_t written = 0;
    uint32_t acknowledged = 0;
    std::vector<uint32_t> in_doubt;
  };
  std::vector<Editions> possible_;
  std::atomic<uint64_t> wrong_reads_ = 0;
};

}  // namespace gyre::cli
