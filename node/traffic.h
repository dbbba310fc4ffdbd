#pragma once

#include <cmath>
#include <cstdint>

#include "base/time.h"

namespace gyre {

// Counts the requests that a peer serves.
class Traffic {
 public:
  void count(Instant now) {
    ++requests_;
    last_ = now;
  }

  void tick(Instant now) {
    if (now < since_ + 1s) return;
    per_second_ = static_cast<uint32_t>(std::lround(static_cast<double>(requests_) / seconds(now - since_)));
    requests_ = 0;
    since_ = now;
  }

  uint32_t per_second() const { return per_second_; }
  Duration quiet_for(Instant now) const { return now - last_; }

 private:
  uint64_t requests_ = 0;
  uint32_t per_second_ = 0;
  Instant since_{};
  Instant last_{};
};

}  // namespace gyre
