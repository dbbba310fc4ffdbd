#pragma once

#include <cstddef>
#include <vector>

#include "base/random.h"
#include "ring/draft.h"

namespace gyre {

// Splits or merges arcs until `seat` has `count` tokens, choosing those that bring all loads nearest to
// `fair`.
void fit_tokens(Draft& draft, Seat seat, size_t count, const std::vector<double>& fair, Random& random);

}  // namespace gyre
