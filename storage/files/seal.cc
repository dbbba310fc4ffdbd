#include "storage/files/seal.h"

#include <algorithm>

#include <xxhash.h>

namespace gyre::lmdb {

uint32_t seal_of(std::string_view key, std::string_view value, size_t value_bytes) {
  const uint64_t of_key = XXH3_64bits_withSeed(key.data(), key.size(), value_bytes);
  return static_cast<uint32_t>(
      XXH3_64bits_withSeed(value.data(), std::min(value.size(), kSealedValueBytes), of_key));
}

}  // namespace gyre::lmdb
