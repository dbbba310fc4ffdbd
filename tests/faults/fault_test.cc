// Real peers and concurrent clients under a nemesis, in the manner of Jepsen. For a long run:
//
//     FAULTS_FOR=10m FAULTS_SEED=7 build/faults_test
//     FAULTS_FOR=10m FAULTS_SEED=7 build/faults_test --no-skip --test-case='*namespaces*'
//
// The seed chooses the faults and the requests. Their timing is real, so no run repeats exactly.
#include <random>

#include "base/text.h"
#include "cli/output.h"
#include "client/clock.h"
#include "tests/faults/clients.h"
#include "tests/faults/nemesis.h"

namespace gyre::test {
namespace {

std::string variable_or(const std::string& name, const std::string& otherwise) {
  const std::string value = cli::variable(name);
  return value.empty() ? otherwise : value;
}

void check_histories(Cluster& cluster, Terrain& terrain) {
  const Duration duration = parse_duration(variable_or("FAULTS_FOR", "15s"));
  const uint64_t seed = std::stoull(variable_or("FAULTS_SEED", std::to_string(std::random_device()())));
  fmt::print("Seed {}, for {}\n", seed, format_duration(duration));

  Nemesis nemesis(cluster, terrain, seed);
  INFO(nemesis.story());
  Clients clients(cluster.running(), cluster.security, seed);
  // One fault can hide another, so a short run may need some more rounds to show them all.
  for (const Instant end = steady_now() + duration;
       steady_now() < (nemesis.has_seen_every_kind() ? end : end + 1min);) {
    nemesis.run_round([&] { clients.send_through(cluster.running()); });
  }
  nemesis.heal();
  clients.send_through(cluster.running());
  const Testimony testimony = clients.finish();

  for (const auto& [kind, count] : nemesis.tally()) {
    fmt::print("{:>8} x {}\n", count, kind);
    CHECK_MESSAGE(count > 0, std::string(kind));
  }
  for (const auto& [kind, count] : testimony.tally) fmt::print("{:>8} x {}\n", count, kind);
  for (const std::string kind :
       {"get: done", "get: not found", "put: done", "delete: done", "increment: done",
        "conditional write: done", "conditional write: condition failed"}) {
    CHECK_MESSAGE(testimony.tally.contains(kind), kind);
  }
  for (const std::string& oddity : testimony.oddities) FAIL_CHECK(oddity);
  std::string history;
  if (const auto fault = testimony.ledger.fault(history)) FAIL(*fault, ":\n", history);

  // With no `repair`: the replicas must come to agree by themselves.
  eventually("`verify` finds no difference",
             [&] { return cluster.running().front()->run({"verify"}).code == 0; });
}

TEST_CASE("every history is linearizable under kills, pauses, partitions, skewed clocks, joins and leaves") {
  Cluster cluster(0);
  check_histories(cluster, *proxies());
}

// It leaves the process in namespaces of its own, so it runs only when it is asked for.
TEST_CASE("every history is linearizable across network namespaces, with TLS and lost packets" *
          doctest::skip()) {
  if (const auto obstacle = isolate_process()) {
    fmt::print("Skipped, since network namespaces are not allowed here: {}\n", *obstacle);
    std::fflush(stdout);
    std::_Exit(GYRE_SKIPPED);
  }
  Cluster cluster(0);
  cluster.secure();
  check_histories(cluster, *namespaces(cluster));
}

}  // namespace
}  // namespace gyre::test
