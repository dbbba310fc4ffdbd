// Counts the requests that a peer serves, and how long they take. Nothing here allocates.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <variant>

#include <boost/mp11/algorithm.hpp>

#include "base/quantiles.h"
#include "base/time.h"
#include "wire/request.h"

namespace gyre {

using Latencies = Quantiles<8>;

class Traffic {
 public:
  static constexpr auto kBounds = std::to_array<Duration>(
      {100us, 250us, 500us, 1ms, 2500us, 5ms, 10ms, 25ms, 50ms, 100ms, 250ms, 500ms, 1s, 2500ms, 5s, 10s});

  // The requests of one kind, since the peer started.
  struct Tally {
    std::array<uint64_t, static_cast<size_t>(Outcome::failed) + 1> by_outcome{};
    std::array<uint64_t, kBounds.size() + 1> by_latency{};  // By the first bound that it did not pass.
    Duration time{};
  };

  // As a request starts.
  void count(Instant now) {
    ++requests_;
    last_ = now;
  }

  // As it is answered. `kind` is the index of its Action.
  void record(size_t kind, Outcome outcome, Duration latency) {
    Tally& tally = tallies_[kind];
    ++tally.by_outcome[static_cast<size_t>(outcome)];
    ++tally.by_latency[static_cast<size_t>(std::ranges::lower_bound(kBounds, latency) - kBounds.begin())];
    tally.time += latency;
    if (kind < kDataKinds) latencies_.add(latency);
  }

  void tick(Instant now) {
    if (now < since_ + 1s) return;
    per_second_ = static_cast<uint32_t>(std::lround(static_cast<double>(requests_) / seconds(now - since_)));
    median_ = latencies_.quantile(0.5);
    p99_ = latencies_.quantile(0.99);
    requests_ = 0;
    latencies_ = {};
    since_ = now;
  }

  // Over the last whole second, and of requests for data alone.
  uint32_t per_second() const { return per_second_; }
  Duration median() const { return median_; }
  Duration p99() const { return p99_; }

  Duration quiet_for(Instant now) const { return now - last_; }
  const Tally& tally(size_t kind) const { return tallies_[kind]; }

 private:
  static constexpr size_t kDataKinds = boost::mp11::mp_find<Action, Inspect>::value;  // They come before it.

  std::array<Tally, std::variant_size_v<Action>> tallies_{};
  uint64_t requests_ = 0;
  Latencies latencies_;
  uint32_t per_second_ = 0;
  Duration median_{};
  Duration p99_{};
  Instant since_{};
  Instant last_{};
};

}  // namespace gyre
