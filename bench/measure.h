#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "tests/process/harness.h"

namespace gyre::test {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// Polls often enough not to blur a figure.
inline void spin_until(const std::function<bool()>& holds) {
  for (const Stopwatch watch; !holds(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    REQUIRE(watch.seconds() < 120);
  }
}

}  // namespace gyre::test
