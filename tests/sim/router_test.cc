#include "tests/sim/shelf.h"

namespace gyre::sim {
namespace {

TEST_CASE("a router holds nothing, serves everything, and is dropped when it stays dead") {
  Cluster cluster(1);
  cluster.blueprint.settings.evict_after = 30s;
  cluster.form(3);
  cluster.blueprint.router = true;
  Machine& router = cluster.add(cluster.addresses());
  REQUIRE(cluster.settle());
  const Ring ring = cluster.state()->layout.ring;
  CHECK(ring.holders.size() == 3);
  Shelf shelf(cluster);
  shelf.via = &router;
  shelf.index("n", true);
  shelf.store("k", R"({"n":1})");
  CHECK(shelf.keys("n=1") == "k");
  CHECK(shelf.count() == 1);
  CHECK(router.context().store.total().entries == 0);

  router.kill();
  CHECK(cluster.poll([&] { return cluster.state()->members.size() == 3; }, 2min));
  router.start();
  CHECK(cluster.poll([&] { return cluster.state()->members.size() == 4; }, 1min));
  CHECK(cluster.state()->layout.ring == ring);
}

TEST_CASE("routers on the --join list do not keep a cluster from being founded") {
  for_some_seeds([](Cluster& cluster) {
    std::vector<Address> everyone;
    for (int peer = 0; peer < 4; ++peer) {
      cluster.blueprint.router = peer > 0;
      everyone.push_back(cluster.add({"127.0.0.1:1"}).address());
    }
    for (Machine& machine : cluster.machines) {
      machine.kill();
      machine.config.join = everyone;
      machine.start();
    }
    REQUIRE(cluster.settle());
    CHECK(cluster.state()->voters() == std::vector{cluster[0].id()});
  });
}

}  // namespace
}  // namespace gyre::sim
