// Hinted handoff. When a write at consistency one reaches no replica, this peer stands in: it syncs the
// write as a hint, and hands it over once a replica is in reach. A hint never times out. At the limit, the
// write is refused instead.
#pragma once

#include <cstddef>
#include <string>

#include "node/data/coordinator.h"

namespace gyre {

class Hints {
 public:
  Hints(const Context& context, Coordinator& coordinator) : context_(context), coordinator_(coordinator) {}

  // For a write at consistency one: the job with so near a deadline that there is time left for a hint.
  Job hurried(Job job) const;
  // Passes on the result of such a write, unless it failed and its record can be kept as a hint.
  void stand_in(Result result, Instant deadline, Done done);
  // The hint for a stored key, or no record.
  Record find(std::string_view key) const;

  uint64_t count() const { return held().entries + unsynced_; }
  void tick();

 private:
  Digest held() const;
  void deliver(RecordView hint);

  const Context& context_;
  Coordinator& coordinator_;
  size_t unsynced_ = 0;
  size_t delivering_ = 0;
  LogPosition dropped_ = 0;
  std::string cursor_;  // Empty between passes.
  Instant next_pass_{};
};

}  // namespace gyre
