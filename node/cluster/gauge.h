// Measures the tracts that this peer leads, a few at each tick, for whoever plans the next layout.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "node/context.h"

namespace gyre {

class Gauge {
 public:
  explicit Gauge(const Context& context) : context_(context) {}

  // At the end of each pass, what it found.
  std::optional<Measures> tick();

 private:
  // Finding one reads some records, so it is kept until its tract has changed a good deal.
  struct Median {
    std::string position;
    double part_before = 0;
    uint64_t of_bytes = 0;
  };

  bool leads(const Tract& tract) const;
  // Returns false if it needs another tick.
  bool measure(const Tract& tract);
  Median find_median(const KeyRange& range, uint64_t bytes) const;
  void measure_ring();

  const Context& context_;
  Measures pass_;
  uint32_t next_ = 0;
  Instant next_pass_{};
  std::map<uint32_t, Median> medians_;
};

}  // namespace gyre
