// LMDB has no checksums, so each value is stored behind one of ours, its seal. It covers the key, the value's
// size and its first bytes. That is all of a number or a name, and a record has its own checksum for the
// rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gyre::lmdb {

inline constexpr size_t kSealBytes = sizeof(uint32_t);
inline constexpr size_t kSealedValueBytes = 32;

// `value` may be cut short after kSealedValueBytes.
uint32_t seal_of(std::string_view key, std::string_view value, size_t value_bytes);

}  // namespace gyre::lmdb
