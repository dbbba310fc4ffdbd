#include "ring/cluster_state.h"

#include <doctest/doctest.h>

#include "tests/ring/peers.h"
#include "tests/ring/rings.h"

namespace gyre {
namespace {

TEST_CASE("a member is found by its id, and a stranger is not") {
  const ClusterState state = state_of({.holders = {{kA}, {kC}}});
  CHECK(state.find(kC) == &state.members.back());
  for (const PeerId stranger : {PeerId::none, kB, kD}) CHECK(state.find(stranger) == nullptr);
}

TEST_CASE("the holders of the old ring vote, unless they are lost") {
  ClusterState state = state_of({.holders = {{kA}, {kB}, {kC}}}, Ring{.holders = {{kD}}});
  state.find(kA)->role = Role::evicted;
  state.find(kB)->role = Role::lost;
  CHECK(state.voters() == std::vector{kA, kC});
}

TEST_CASE("within a cluster, only a later epoch supersedes") {
  const ClusterState older{.cluster = ClusterId{1}, .epoch = 4};
  const ClusterState newer{.cluster = ClusterId{1}, .epoch = 5};
  CHECK(newer.supersedes(older));
  CHECK_FALSE(older.supersedes(newer));
  CHECK_FALSE(newer.supersedes(newer));
}

TEST_CASE("a cluster supersedes its ancestors at any epoch, and no other cluster") {
  const ClusterState ancestor{.cluster = ClusterId{1}, .epoch = 9};
  const ClusterState heir{.cluster = ClusterId{2}, .ancestors = {ancestor.cluster}, .epoch = 5};
  CHECK(heir.supersedes(ancestor));
  CHECK_FALSE(ancestor.supersedes(heir));
  CHECK_FALSE(heir.supersedes({.cluster = ClusterId{3}, .epoch = 1}));
}

TEST_CASE("settings are refused just beyond their limits") {
  CHECK_FALSE(Settings{}.fault());
  CHECK_FALSE(
      Settings{.replicas = kMaxReplicas, .evict_after = 1s, .transfer_bytes_per_second = 1000}.fault());
  CHECK(Settings{.replicas = 0}.fault());
  CHECK(Settings{.replicas = kMaxReplicas + 1}.fault());
  CHECK(Settings{.evict_after = 999ms}.fault());
  CHECK(Settings{.transfer_bytes_per_second = 999}.fault());
}

}  // namespace
}  // namespace gyre
