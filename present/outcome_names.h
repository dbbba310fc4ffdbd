#pragma once

#include <array>

namespace gyre {

// By Outcome, as metrics and reports spell them.
inline constexpr auto kOutcomeNames = std::to_array({"done", "not_found", "bad_request", "unavailable",
                                                     "unknown", "condition_failed", "not_allowed", "failed"});

}  // namespace gyre
