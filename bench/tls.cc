// What TLS and tokens cost: the same load on a plain cluster and on a secured one, in turns, so that both
// meet the same machine. The target is at least 75% of the plain throughput.

#include <vector>

#include "bench/orders.h"
#include "client/client.h"

namespace gyre::test::tls {
namespace {

TEST_SUITE_BEGIN("tls");

constexpr size_t kPeers = 3;
constexpr size_t kRounds = 5;
constexpr double kSecondsInRound = 1;

struct Load {
  const char* name;
  bool writes;
  size_t value_bytes;
  size_t keys;
  bool pipelined;
};

double requests_per_second(Cluster& cluster, const Load& load) {
  Client client({cluster[0].address()}, Routing::ring, cluster.security);
  const std::string value(load.value_bytes, 'v');
  const auto key = [&](size_t number) { return fmt::format("{}:{}", load.value_bytes, number % load.keys); };
  size_t failures = 0;
  const auto note = [&](Reply&& reply) { failures += reply.outcome == Outcome::done ? 0 : 1; };
  for (size_t number = 0; number < load.keys; ++number) client.submit({Put{key(number), value}}, note);
  client.wait();

  size_t count = 0;
  const Stopwatch watch;
  for (; watch.seconds() < kSecondsInRound; ++count) {
    client.submit(load.writes ? Request{Put{key(count), value}} : Request{Get{key(count)}}, note);
    if (!load.pipelined) client.wait();
  }
  client.wait();
  REQUIRE(failures == 0);
  return static_cast<double>(count) / watch.seconds();
}

TEST_CASE("throughput with TLS") {
  Cluster plain(kPeers);
  Cluster secured(0);
  secured.secure();
  for (size_t count = 0; count < kPeers; ++count) secured.reserve();
  secured.found();

  fmt::print("{:<28}{:>12}{:>12}{:>8}\n", "requests a second, median", "plain", "TLS", "share");
  for (const Load& load :
       {Load{"puts of 100 B", true, 100, 20'000, true}, Load{"gets of 100 B", false, 100, 20'000, true},
        Load{"gets of 100 B, one by one", false, 100, 1000, false},
        Load{"puts of 16 KiB", true, 16 * kKiB, 2000, true},
        Load{"gets of 16 KiB", false, 16 * kKiB, 2000, true}}) {
    std::vector<double> without(kRounds);
    std::vector<double> with(kRounds);
    for (size_t round = 0; round < kRounds; ++round) {
      without[round] = requests_per_second(plain, load);
      with[round] = requests_per_second(secured, load);
    }
    fmt::print("{:<28}{:>12.0f}{:>12.0f}{:>7.0f}%\n", load.name, orders::median(without),
               orders::median(with), 100 * orders::median(with) / orders::median(without));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::tls
