// Cap'n Proto's headers, in a form that clang can also read.
#pragma once

#include <capnp/common.h>
#include <kj/string.h>

// Its version 0.9 counts on C++20 to reverse these comparisons, which clang declines to do from version 16
// on.
#if defined(__clang__) && CAPNP_VERSION < 10000
namespace kj {
inline bool operator==(const char* a, const StringPtr& b) { return b == StringPtr(a); }
inline bool operator!=(const char* a, const StringPtr& b) { return !(b == StringPtr(a)); }
}  // namespace kj
#endif

#include <capnp/message.h>
#include <capnp/serialize.h>
