#pragma once

#include <vector>

#include "ring/draft.h"
#include "ring/ring.h"

namespace gyre {

// Slides tokens until the loads of `holders` are close to `fair`, or no slide helps. It prefers slides that
// add nothing to the data that has to move from the ring `from`.
void slide_tokens(Draft& draft, const std::vector<Holder>& holders, const std::vector<double>& fair,
                  const Ring& from);

}  // namespace gyre
