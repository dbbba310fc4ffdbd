#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

void restart_with(Cluster& cluster, Machine& machine, Versions versions) {
  machine.kill();
  machine.config.versions = versions;
  machine.start();
  cluster.scheduler.run_for(3s);
}

TEST_CASE("a new protocol begins only when every member has it, and then keeps older programs out") {
  Cluster cluster(1);
  cluster.form(3);
  restart_with(cluster, cluster[0], {1, 2});
  restart_with(cluster, cluster[1], {1, 3});
  CHECK(cluster.state()->protocol == 1);
  restart_with(cluster, cluster[1], {1, 1});
  restart_with(cluster, cluster[2], {1, 2});
  CHECK(cluster.state()->protocol == 1);
  restart_with(cluster, cluster[1], {1, 3});
  CHECK(cluster.state()->protocol == 2);

  CHECK_THROWS_WITH_AS(restart_with(cluster, cluster[0], {1, 1}),
                       "the cluster is at protocol version 2, and this program supports 1 to 1. Upgrade it",
                       StorageError);
  cluster.add({cluster[1].address()});
  CHECK_THROWS_AS(cluster.scheduler.run_for(3s), StorageError);
  CHECK(cluster.state()->members.size() == 3);
}

TEST_CASE("no request through another peer fails while peers drain and restart in turn") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(6);
    size_t done = 0;
    std::string error;
    bool running = true;
    const std::function<void()> act = [&] {
      const std::string key = std::to_string(cluster.random.below(50));
      cluster[0].submit({cluster.random.chance(0.3) ? Action(Increment{"n" + key}) : Put{key, "value"}},
                        [&](Reply&& reply) {
                          reply.outcome == Outcome::done ? void(++done) : void(error = reply.error);
                          if (running) act();
                        });
    };
    for (int client = 0; client < 8; ++client) act();
    for (size_t index = 1; index < 6; ++index) {
      cluster[index].drain();
      REQUIRE(cluster.scheduler.run_until([&] { return cluster[index].drained(); }, 1s));
      cluster[index].kill();
      cluster.scheduler.run_for(100ms);
      cluster[index].start();
      cluster.scheduler.run_for(400ms);
    }
    running = false;
    cluster.scheduler.run_for(6s);
    CHECK(done > 1000);
    CHECK(error == "");
  });
}

}  // namespace
}  // namespace gyre::sim
