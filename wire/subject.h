// What a request is about, for those who keep the requests for one record in order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "wire/request.h"

namespace gyre {

// A hash of a record. Two records that share one are only ordered needlessly.
using Subject = size_t;

inline constexpr Subject kEveryRecord = 0;

inline Subject subject_of(const Request& request) {
  const std::string* key = request.key();
  if (key == nullptr) return kEveryRecord;
  const std::hash<std::string> hash;
  // As a sort key, 1.0 may be the same as 1.
  return hash(*key) + (request.sort ? 31 * hash(number_term(*request.sort).value_or(*request.sort)) : 0);
}

}  // namespace gyre
