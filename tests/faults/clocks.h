// Sets the time of day of running peers, through libfaketime. Their monotonic clocks stay true.
#pragma once

#include <chrono>

#include "base/time.h"
#include "tests/process/harness.h"

namespace gyre::test {

// Starts the peer with a clock that `set_clock` can move, also while it runs.
void start_with_movable_clock(Peer& peer, const Words& flags);
// The peer follows within about a second, and keeps the offset across restarts.
void set_clock(const Peer& peer, std::chrono::seconds offset);

}  // namespace gyre::test
