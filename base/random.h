#pragma once

#include <cstdint>
#include <random>
#include <utility>

#include "base/time.h"

namespace gyre {

// Seeded choices. The standard's distributions differ between libraries, and a seed must replay anywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t next() { return engine_(); }
  uint64_t below(uint64_t bound) { return next() % bound; }
  bool chance(double probability) { return static_cast<double>(next() >> 11) * 0x1p-53 < probability; }
  Duration between(Duration least, Duration most) {
    return least + Duration(below(static_cast<uint64_t>((most - least).count()) + 1));
  }

  auto& pick(auto& items) { return items[below(items.size())]; }
  void shuffle(auto& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gyre
