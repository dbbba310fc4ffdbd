#include "ring/salts.h"

namespace gyre {

uint32_t salt_of(std::string_view stored) {
  // A proposal's key is its subject's and a byte 01, and the subject's may end in more of those.
  const std::string_view record = without_table(stored);
  return static_cast<uint32_t>(token_of(record.substr(0, record.find_last_not_of('\1') + 1)) % kSalts);
}

Salts salts_of(size_t bucket, size_t buckets) {
  const auto from = [&](size_t first) {
    return first == buckets ? 0 : ~uint64_t{0} << (first * kSalts + buckets - 1) / buckets;
  };
  return {from(bucket) & ~from(bucket + 1)};
}

}  // namespace gyre
