#pragma once

#include <cstddef>

namespace gyre {

// Asks the processor for memory that is about to be read. A cache miss takes as long as several hundred
// instructions, and many that are asked for together take hardly longer than one.
inline void fetch_ahead(const void* memory, size_t bytes = 1) {
  constexpr size_t kLineBytes = 64;
  const auto* first = static_cast<const char*>(memory);
  for (size_t offset = 0; offset < bytes; offset += kLineBytes) __builtin_prefetch(first + offset);
  if (bytes > 1) __builtin_prefetch(first + bytes - 1);
  asm volatile("");  // Or g++ finds that a function which only does this has no effect, and drops its calls.
}

}  // namespace gyre
