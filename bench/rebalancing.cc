// Measures a fourth peer's join to three that hold records of 1 KB. BENCH_RECORDS makes a shorter run.
#include "base/text.h"
#include "bench/kept_table.h"
#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/memory_watch.h"

namespace gyre::test::rebalancing {
namespace {

TEST_SUITE_BEGIN("rebalancing");

constexpr uint64_t kValueBytes = 1000;
constexpr Duration kLastCheckpoint = 5s;

uint64_t records() { return size_from("BENCH_RECORDS", 1'000'000); }

// Until the fourth holds its share, and the others have dropped theirs too if `wholly`.
void await_join(const Peer& peer, bool wholly) {
  Client client({peer.address()});
  for (const Stopwatch watch;; std::this_thread::sleep_for(50ms)) {
    REQUIRE(watch.seconds() < 600);
    const Reply reply = client.send({Inspect{}});
    const auto* status = std::get_if<Status>(&reply.result);
    if (status != nullptr && status->state->layout.ring.holders.size() == 4 && !status->state->move &&
        (status->settled || !wholly))
      return;
  }
}

TEST_CASE("idle join") {
  Cluster cluster(3);
  const KeptTable table(cluster, records(), kValueBytes);
  std::this_thread::sleep_for(kLastCheckpoint);
  const Stopwatch watch;
  const Peer& joiner = cluster.add();
  const MemoryWatch memory(cluster);
  await_join(cluster[0], false);
  const double moving = watch.seconds();
  await_join(cluster[0], true);
  const double settling = watch.seconds();
  const uint64_t bytes = cluster.settle().find(joiner.address())->bytes;
  fmt::print(
      "A fourth peer takes {} in {:.1f} s from its start: {:.0f} MB/s. The others have dropped theirs after "
      "{:.1f} s, and a peer held at most {}\n",
      format_bytes(bytes), moving, static_cast<double>(bytes) / 1e6 / moving, settling,
      format_bytes(memory.peak_bytes()));
}

// Four peers share the same cores and disk as three did, so the figure after the join is given too.
TEST_CASE("busy join") {
  const uint64_t seconds = size_from("BENCH_SECONDS", 10);
  Cluster cluster(3);
  KeptTable table(cluster, records(), kValueBytes);
  const double rate = table.at_peak("a", seconds)["per_second"] / 2;
  const double before = table.at_rate("a", seconds, rate)["p99_ms"];

  const BenchRun during = table.at_rate("a", 3600, rate);
  const Stopwatch watch;
  cluster.add();
  await_join(cluster[0], true);
  const double joining = watch.seconds();
  during.interrupt();
  const double p99 = during["p99_ms"];
  const double after = table.at_rate("a", seconds, rate)["p99_ms"];
  fmt::print(
      "At {:.0f} gets and puts a second, which is half of the peak, p99 is {:.1f} ms. During a join of "
      "{:.1f} s "
      "it is {:.1f} ms ({:.2f} times), with {} failed, and afterwards {:.1f} ms\n",
      rate, before, joining, p99, p99 / before, during["failed"], after);
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::rebalancing
