// Hinted handoff. When a write at consistency one cannot reach a quorum, this peer stands in: it syncs the
// write as a hint, and keeps that until a quorum has it. A hint never times out, and outlasts an eviction.
// At the limit, a write that no replica took is refused.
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
  // Passes on the result of such a write, once its record is kept as a hint if it has to be.
  void stand_in(Result result, Instant deadline, Done done);
  // The hint for a stored key, or no record.
  Record find(std::string_view key) const;

  uint64_t count() const { return held().entries + unsynced_; }
  std::vector<Record> all() const;
  void peer_returned() { newcomer_ = true; }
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
  // A pass after a peer's return also gives hints to replicas that are no quorum.
  bool newcomer_ = false;
  bool pass_has_newcomer_ = false;
};

}  // namespace gyre
