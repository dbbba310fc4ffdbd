#pragma once

namespace gyre {
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);
}

// For our own bugs, never for bad input. It is on in every build: a peer that stops is safer than one
// that goes on with a broken invariant.
#define GYRE_ASSERT(condition) \
  ((condition) ? void() : ::gyre::assertion_failed(#condition, __FILE__, __LINE__))
