#include "ring/salts.h"

namespace gyre {

uint32_t salt_of(std::string_view stored) {
  // A proposal's key is its subject's and a byte 01, and the subject's may end in more of those.
  const std::string_view record = without_table(stored);
  return static_cast<uint32_t>(token_of(record.substr(0, record.find_last_not_of('\1') + 1)) % kSalts);
}

Salts salts_of(size_t bucket, size_t buckets) {
  Salts salts{0};
  for (uint32_t salt = 0; salt < kSalts; ++salt)
    salts.bits |= uint64_t{bucket_of(salt, buckets) == bucket} << salt;
  return salts;
}

}  // namespace gyre
