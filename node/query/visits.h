#pragma once

#include <algorithm>

#include "ring/layout.h"
#include "wire/query.h"

namespace gyre {

// Notes the tracts that a range of stored keys meets, for one who wants the plan explained.
inline void note_visits(Plan& plan, const Layout& layout, const KeyRange& range) {
  for (const Tract& tract : within(layout.tracts, range)) {
    const std::string& begin = tract.range.begin;
    const auto place = std::ranges::lower_bound(plan.visits, begin, {}, &Plan::Visit::begin);
    if (place != plan.visits.end() && place->begin == begin) continue;
    plan.visits.insert(place, {begin, static_cast<uint32_t>(tract.buckets.size()),
                               covering(layout.directory.pins, begin) != nullptr});
  }
}

}  // namespace gyre
