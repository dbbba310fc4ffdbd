#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gyre::fuzz {

struct Target {
  std::string_view name;
  // Aborts on a finding. As in libFuzzer, it may return -1 for an input that is not worth keeping.
  int (*run)(const uint8_t* data, size_t size);
};

// The build writes this function.
std::vector<Target> targets();

}  // namespace gyre::fuzz
