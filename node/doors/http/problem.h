#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "wire/request.h"

namespace gyre::http {

// Why a request fails. Any std::invalid_argument counts as one with the status 400.
struct Problem : std::runtime_error {
  Problem(unsigned status, const std::string& why) : std::runtime_error(why), status(status) {}
  explicit Problem(const Reply& failure);

  unsigned status;
  uint64_t line = 0;  // Of the request's body, if one is to blame.
};

}  // namespace gyre::http
