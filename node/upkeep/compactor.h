// `gyre compact`, for this peer. It lets the sweeper finish a pass first, so that what can be dropped is not
// copied. It goes on only for as long as someone asks how it is going.
#pragma once

#include <cstdint>
#include <optional>

#include "node/upkeep/sweeper.h"

namespace gyre {

class Compactor {
 public:
  Compactor(const Context& context, const Sweeper& sweeper) : context_(context), sweeper_(sweeper) {}

  Reply answer(const Compact& compact);
  void tick();

 private:
  struct Run {
    uint64_t id = 0;
    Instant began_at;
    LogPosition written = 0;  // By then.
    Instant asked_at;
    bool copying = false;
    Compaction report;
    Disk::Failure failure;

    bool ended() const { return report.done || failure; }
  };

  const Context& context_;
  const Sweeper& sweeper_;
  std::optional<Run> run_;
};

}  // namespace gyre
