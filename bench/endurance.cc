// Measures three real peers under long loads: their rate, memory and files, and a start after a crash.
// BENCH_RECORDS and BENCH_SECONDS make a shorter run.
#include "base/text.h"
#include "bench/kept_table.h"
#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/memory_watch.h"

namespace gyre::test::endurance {
namespace {

TEST_SUITE_BEGIN("endurance");

const Words kNoEviction = {"--evict-after", "1h"};

std::filesystem::path map_of(const Peer& peer) { return peer.directory() / "store/data.mdb"; }

// An idle peer begins to empty its buffer after 2 s.
void await_last_checkpoints(Cluster& cluster) {
  std::this_thread::sleep_for(3s);
  for (const Peer* peer : cluster.running()) {
    eventually("its map is at rest", [&] {
      return std::chrono::file_clock::now() > std::filesystem::last_write_time(map_of(*peer)) + 1s;
    });
  }
}

// The largest map against its peer's records, with their keys and headers. A map never shrinks by itself.
double disk_ratio(Cluster& cluster) {
  await_last_checkpoints(cluster);
  const Seen seen = cluster.settle();
  double worst = 0;
  for (const Peer* peer : cluster.running()) {
    const auto file = static_cast<double>(std::filesystem::file_size(map_of(*peer)));
    worst = std::max(worst, file / static_cast<double>(seen.find(peer->address())->bytes));
  }
  return worst;
}

// Returns the peak rate.
double measure_puts(KeptTable& table, uint64_t records, uint64_t seconds) {
  const BenchRun peak = table.at_peak("put", seconds);
  const double rate = peak["per_second"];
  fmt::print("Puts on {} keys for {} s: {:.0f} a second, the slowest in {:.0f} ms, and {} failed\n", records,
             seconds, rate, peak["max_ms"], peak["failed"]);
  const BenchRun half = table.at_rate("put", std::min<uint64_t>(seconds, 20), rate / 2);
  fmt::print("  At half of that: p99 {:.1f} ms, the slowest {:.0f} ms, {} failed and {} not sent\n",
             half["p99_ms"], half["max_ms"], half["failed"], half["unsent"]);
  return rate;
}

// A second peer stays dead, so that no quorum can do without the one that starts.
void measure_restart(Cluster& cluster, KeptTable& table, uint64_t seconds) {
  Peer& peer = cluster[2];
  peer.must({"put", "probe", "value", "--consistency", "all"});
  const BenchRun load = table.at_peak("put", 3600);
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  peer.kill();
  const Stopwatch watch;
  cluster[1].kill();
  load.interrupt();
  peer.start();
  const MemoryWatch memory(cluster);
  Client client({peer.address()});
  spin_until([&] { return client.get("probe").outcome == Outcome::done; });
  const double first = watch.seconds();

  double slowest = 0;
  for (; watch.seconds() < first + 5; std::this_thread::sleep_for(10ms)) {
    const Stopwatch pair;
    CHECK(client.put("probe", "value").outcome == Outcome::done);
    CHECK(client.get("probe").outcome == Outcome::done);
    slowest = std::max(slowest, pair.seconds());
  }
  fmt::print(
      "  After a kill -9 under load, a peer serves a quorum get in {:.2f} s. In the next 5 s a put and a get "
      "take at most {:.0f} ms, and a peer holds at most {}\n",
      first, 1000 * slowest, format_bytes(memory.peak_bytes()));
}

TEST_CASE("sustained") {
  const uint64_t records = size_from("BENCH_RECORDS", 10'000'000);
  const uint64_t seconds = size_from("BENCH_SECONDS", 120);
  const uint64_t briefly = (seconds + 7) / 8;
  double on_a_tenth = 0;
  {
    Cluster cluster(3, kNoEviction);
    KeptTable table(cluster, records / 10, 100);
    on_a_tenth = measure_puts(table, records / 10, briefly);
  }
  Cluster cluster(3, kNoEviction);
  const MemoryWatch memory(cluster);
  KeptTable table(cluster, records, 100);
  const double on_all = measure_puts(table, records, seconds);
  fmt::print(
      "  That is {:.2f} of the rate on a tenth of the keys. A peer held at most {}, and its map is {:.2f} "
      "times its records\n",
      on_all / on_a_tenth, format_bytes(memory.peak_bytes()), disk_ratio(cluster));
  measure_restart(cluster, table, briefly);
}

// The hard sizes for LMDB: with 1,340 bytes a page just fails to hold three, and the larger ones just need
// another page.
TEST_CASE("overwrites") {
  const uint64_t bytes = 20 * size_from("BENCH_RECORDS", 10'000'000);
  const uint64_t seconds = (size_from("BENCH_SECONDS", 120) + 11) / 12;
  for (const uint64_t value_bytes : {100, 1'340, 2'100, 4'096}) {
    Cluster cluster(3, kNoEviction);
    const MemoryWatch memory(cluster);
    const uint64_t records = bytes / (value_bytes + 100);
    KeptTable table(cluster, records, value_bytes);
    await_last_checkpoints(cluster);
    const double puts = table.at_peak("put", seconds)["operations"];
    const double overwritten = disk_ratio(cluster);
    cluster[0].must({"compact", "--now"});
    fmt::print(
        "{} values of {} B, each overwritten {:.1f} times: the map is {:.2f} times its records, and {:.2f} "
        "after a compaction. A peer held at most {}\n",
        records, value_bytes, puts / static_cast<double>(records), overwritten, disk_ratio(cluster),
        format_bytes(memory.peak_bytes()));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::endurance
