// What conditional writes, increments, updates and expiry do to a version. These are pure functions.
//
// Each result is stamped one step after the version that it read. No plain write can be stamped in
// between, so none can come between the reading and the writing (as in Gryff: Burke, Cheng and Lloyd, 2020).
#pragma once

#include <optional>
#include <string_view>

#include "wire/messages.h"

namespace gyre {

struct Terms {
  std::string_view key;
  WallTime now;
  const Table& table;
  Epoch epoch = 0;
  Epoch horizon = 0;
};

// Makes `version` a tombstone if it has expired.
void expire(Record& version, const Terms& terms);
// Makes `version` what the request makes of it. A request that is no write leaves it alone.
// So does an update that changes nothing, or that would fetch more than kMaxValueBytes in all.
Effect apply(Record& version, const Request& request, const Terms& terms);
// Roughly the most memory that the request's Effect can take. A proposal holds those of a whole batch.
size_t largest_effect(const Request& request);

Reply reply_for(const Effect& effect, const Request& request);

// The numbers that can be added to, which are those that Redis takes. An integer has only one spelling.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<long double> parse_fraction(std::string_view text);

}  // namespace gyre
