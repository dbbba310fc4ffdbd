// What tracking hot keys costs. It is far below the noise of a cluster's throughput, so this takes the
// highest rate of requests that six real peers reach, and then times their sketches alone at that rate.
#include <thread>

#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/redis.h"
#include "tests/sim/cluster.h"

namespace gyre::test::heat {
namespace {

TEST_SUITE_BEGIN("heat");

constexpr size_t kTrackingPeers = 6;

double pipelined_gets_a_second(const Words& keys) {
  Cluster cluster(kTrackingPeers);
  store_all(cluster[0], keys);
  Client client({cluster[0].address()}, Routing::ring);
  size_t count = 0;
  const Stopwatch watch;
  for (; watch.seconds() < 5; ++count)
    client.submit({Get{keys[count % keys.size()]}},
                  [](Reply&& reply) { REQUIRE(reply.outcome == Outcome::done); });
  client.wait();
  return static_cast<double>(count) / watch.seconds();
}

TEST_CASE("tracking") {
  const Words keys = numbered_keys(100'000);
  const double rate = pipelined_gets_a_second(keys);

  sim::Cluster simulated(1);
  simulated.blueprint.tokens_per_weight = Ring().tokens_per_weight;
  simulated.form(kTrackingPeers);
  Thermometer thermometer(simulated[0].context().view, simulated.random);
  Words stored;
  for (const std::string& key : keys) stored.push_back(stored_key(TableId::standard, key));

  constexpr int kSeconds = 600;
  const auto each_tick = static_cast<size_t>(rate / kTrackingPeers * seconds(kTickInterval));
  size_t counted = 0;
  uint32_t reported = 0;
  const Stopwatch watch;
  for (Instant now = Instant() + 1s; now < Instant() + 1s + 1s * kSeconds; now += kTickInterval) {
    for (size_t left = each_tick; left > 0; --left)
      thermometer.count(stored[counted++ % stored.size()], Thermometer::Use::read);
    if (const std::optional<Heat> heat = thermometer.tick(now)) reported = heat->requests;
  }
  const double cores = kTrackingPeers * watch.seconds() / kSeconds;
  CHECK(reported == doctest::Approx(rate / kTrackingPeers).epsilon(0.1));
  fmt::print(
      "At {:.0f} gets a second, tracking takes {:.0f} ns for each, or {:.2f}% of the machine's {} cores\n",
      rate, 1e9 * cores / rate, 100 * cores / std::thread::hardware_concurrency(),
      std::thread::hardware_concurrency());
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::heat
