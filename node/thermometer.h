// Finds the busiest keys and ranges, in fixed memory. Requests are sampled, ever more thinly as a window
// fills, and the samples are counted by the Space-Saving algorithm of Metwally, Agrawal and El Abbadi (2005).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "gossip/report.h"
#include "node/view.h"

namespace gyre {

class Thermometer {
 public:
  enum class Use : uint8_t { read, write, scan };  // A scan is of no one key.

  Thermometer(const View& view, Random& random) : view_(view), random_(random) {}

  // For each request of this peer's own clients.
  void count(std::string_view position, Use use) {
    if (--until_sample_ == 0) sample(position, use);
  }
  // At the end of each window, what it held.
  std::optional<Heat> tick(Instant now);

 private:
  // Anything with more than 1/128 of the weight has a counter.
  class Sketch {
   public:
    void add(std::string_view position, uint64_t weight, bool writes);
    std::vector<Heat::Spot> hottest(double seconds) const;

   private:
    struct Counter {
      size_t hash = 0;
      uint64_t rank = 0;  // Includes what it took over, and so is never too low.
      // Since it has had this position, and so never too high.
      uint64_t reads = 0;
      uint64_t writes = 0;
      uint64_t samples = 0;
      std::string position;
    };

    std::vector<Counter> counters_;
  };

  void sample(std::string_view position, Use use);

  const View& view_;
  Random& random_;
  Sketch keys_;
  Sketch ranges_;
  Instant began_{};
  uint64_t samples_ = 0;
  uint64_t requests_ = 0;
  uint64_t weight_ = 1;  // How many requests the next sample stands for.
  uint64_t until_sample_ = 1;
};

}  // namespace gyre
