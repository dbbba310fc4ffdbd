#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/time.h"

namespace gyre::sim {

// Simulated time. Events run in the order of their times, and then of their scheduling.
class Scheduler {
 public:
  using Event = std::function<void()>;

  Instant now() const { return now_; }
  void after(Duration delay, Event event) { events_.emplace(now_ + delay, std::move(event)); }

  // Returns whether `done` came true within `limit`.
  bool run_until(const std::function<bool()>& done, Duration limit) {
    const Instant end = now_ + limit;
    while (!done()) {
      if (events_.empty() || events_.begin()->first > end) {
        now_ = end;
        return false;
      }
      const auto next = events_.extract(events_.begin());
      now_ = next.key();
      next.mapped()();
    }
    return true;
  }

  void run_for(Duration duration) {
    run_until([] { return false; }, duration);
  }

 private:
  Instant now_{1h};
  std::multimap<Instant, Event> events_;
};

}  // namespace gyre::sim
