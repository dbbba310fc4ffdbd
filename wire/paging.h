#pragma once

#include <cstdint>

#include "wire/request.h"

namespace gyre {

// For a scan whose limit is for all its pages together. Makes it ask for what follows `page`, or returns
// false if the records or the limit have ended there.
inline bool turn_page(Scan& scan, const Page& page) {
  if (page.cursor.empty() || (scan.limit > 0 && page.entries.size() >= scan.limit)) return false;
  if (scan.limit > 0) scan.limit -= static_cast<uint32_t>(page.entries.size());
  scan.cursor = page.cursor;
  return true;
}

}  // namespace gyre
