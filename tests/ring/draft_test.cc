#include "ring/draft.h"

#include <doctest/doctest.h>

#include "tests/ring/measures.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

void edit_at_random(Draft& draft, Random& random) {
  const size_t arc = random.below(draft.size());
  const Token previous = draft.token(draft.before(arc));
  const uint64_t kind = random.below(3);
  if (kind == 0 && draft.token(arc) - previous != 1) {
    draft.split(arc, static_cast<Seat>(random.below(draft.loads().size())));
  } else if (kind == 1 && draft.tokens_of(draft.holder(arc)) > 1) {
    draft.merge(arc);
  } else {
    draft.slide(arc, previous + 1 + random.below(draft.token(draft.after(arc)) - previous - 1));
  }
}

TEST_CASE("through any edits, a draft's loads are those of its ring") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    Ring ring = arbitrary_ring(random);
    Draft draft(ring);
    for (int edit = 0; edit < 30; ++edit) edit_at_random(draft, random);
    ring.nodes = draft.nodes(ring.holders);
    REQUIRE(std::ranges::is_sorted(ring.nodes, {}, &VirtualNode::token));
    for (const auto& [peer, load] : loads_of(ring)) {
      REQUIRE(draft.loads()[seat_of(ring, peer)] == doctest::Approx(load).epsilon(1e-9));
    }
  }
}

}  // namespace
}  // namespace gyre
