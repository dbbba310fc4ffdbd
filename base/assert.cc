#include "base/assert.h"

#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

namespace gyre {

void assertion_failed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "gyre: this is a bug: {}:{}: expected {}\n", file, line, condition);
  std::abort();
}

}  // namespace gyre
