#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/bytes.h"
#include "base/time.h"

namespace gyre {

// Paces all that a peer pulls from others, by the cluster's transfer rate. That says nothing of what the
// peers can spare, or of work that brings no bytes. So under a heavy load each step is small, and is followed
// by a rest that grows with the time that answers are taking.
class Throttle {
 public:
  enum class Load : uint8_t { none, light, heavy };

  void tick(Instant now, uint64_t bytes_per_second, Load load) {
    constexpr double kShareBesideClients = 0.25;
    constexpr Duration kBurst = 40ms;
    load_ = load;
    rate_ = static_cast<double>(bytes_per_second) * (load == Load::none ? 1 : kShareBesideClients);
    budget_ =
        std::min(budget_ + rate_ * seconds(now - std::exchange(last_tick_, now)), rate_ * seconds(kBurst));
  }

  bool open() const { return budget_ >= 0; }
  void spend(size_t bytes) { budget_ -= static_cast<double>(bytes); }

  bool gentle() const { return load_ == Load::heavy; }
  // Returns false if it is too soon for another.
  bool take_step(Instant now) {
    constexpr int kRoundTripsInStep = 3;
    if (gentle() && now < stepped_at_ + kRoundTripsInStep * round_trip_) return false;
    stepped_at_ = now;
    return true;
  }
  // A lost question, or a peer that is far away, must not bring all steps to a halt.
  void answered_in(Duration time) { round_trip_ += (std::min<Duration>(time, 5ms) - round_trip_) / 8; }
  size_t step_bytes() const { return gentle() ? 64 * kKiB : kMiB; }

  // Small enough that a slow transfer flows evenly, and that a lost page costs little.
  uint32_t page_bytes() const {
    const auto most = static_cast<double>(std::min(step_bytes(), 256 * kKiB));
    return static_cast<uint32_t>(std::clamp<double>(rate_ / 50, 256, most));
  }

 private:
  Load load_ = Load::none;
  double rate_ = 0;
  double budget_ = 0;
  Instant last_tick_{};
  Duration round_trip_ = 1ms;
  Instant stepped_at_{};
};

}  // namespace gyre
