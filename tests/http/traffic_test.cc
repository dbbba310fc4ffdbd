#include "node/traffic.h"

#include <doctest/doctest.h>

namespace gyre {
namespace {

TEST_CASE("a quantile is within a sixteenth of the truth, at any size") {
  CHECK(Latencies().quantile(0.5).count() == 0);
  for (Duration latency{}; latency <= kMaxTimeout; latency += latency / 50 + 1us) {
    Latencies one;
    one.add(latency);
    CHECK(std::chrono::abs(one.quantile(0.5) - latency).count() <= latency.count() / 16);
  }
}

TEST_CASE("the median and the p99 are of the last second's requests for data") {
  const size_t get = Action(Get{}).index();
  Traffic traffic;
  for (int i = 0; i < 100; ++i) traffic.record(get, Outcome::done, i < 98 ? 5us : 12us);
  for (int i = 0; i < 100; ++i) traffic.record(Action(Inspect{}).index(), Outcome::done, 1s);
  traffic.tick(Instant(1s));
  CHECK(traffic.median().count() == 5);
  CHECK(traffic.p99().count() == 12);
  traffic.tick(Instant(2s));
  CHECK(traffic.p99().count() == 0);
  CHECK(traffic.tally(get).by_outcome[0] == 100);
}

TEST_CASE("a latency that equals a bound counts as within it") {
  Traffic traffic;
  for (const Duration latency : {100us, 101us, Duration(25h)}) traffic.record(0, Outcome::done, latency);
  const auto& counts = traffic.tally(0).by_latency;
  CHECK((counts[0] == 1 && counts[1] == 1 && counts.back() == 1));
}

}  // namespace
}  // namespace gyre
