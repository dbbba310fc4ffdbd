#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/bytes.h"
#include "base/time.h"

namespace gyre {

// Paces all that a peer pulls from others.
class Throttle {
 public:
  void tick(Instant now, uint64_t bytes_per_second, bool clients_are_waiting) {
    constexpr double kShareBesideClients = 0.25;
    constexpr Duration kBurst = 40ms;
    rate_ = static_cast<double>(bytes_per_second) * (clients_are_waiting ? kShareBesideClients : 1);
    budget_ =
        std::min(budget_ + rate_ * seconds(now - std::exchange(last_tick_, now)), rate_ * seconds(kBurst));
  }

  bool open() const { return budget_ >= 0; }
  void spend(size_t bytes) { budget_ -= static_cast<double>(bytes); }
  // Small enough that a slow transfer flows evenly, and that a lost page costs little.
  uint32_t page_bytes() const {
    return static_cast<uint32_t>(std::clamp<double>(rate_ / 50, 256, 256 * kKiB));
  }

 private:
  double rate_ = 0;
  double budget_ = 0;
  Instant last_tick_{};
};

}  // namespace gyre
