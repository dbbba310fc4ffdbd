// Rings and changes of membership, drawn from a seed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "ring/cluster_state.h"
#include "ring/ring.h"

namespace gyre {

// The kinds of peer in a cluster.
struct Fleet {
  size_t zones = 1;
  std::vector<double> weights{1};

  Holder draw(Random& random) const {
    return {PeerId{random.next()}, random.pick(weights), std::to_string(random.below(zones))};
  }

  std::vector<Holder> grown_to(size_t count, std::vector<Holder> holders, Random& random) const {
    while (holders.size() < count) holders.push_back(draw(random));
    return holders;
  }
};

// Single joins and leaves that drift from the fewest peers to the most and back, over and over.
class Churn {
 public:
  Churn(Fleet fleet, size_t fewest, size_t most) : fleet_(std::move(fleet)), fewest_(fewest), most_(most) {}

  std::vector<Holder> next(std::vector<Holder> holders, Random& random) {
    const size_t count = holders.size();
    const bool at_an_end = count <= fewest_ || count >= most_;
    if (at_an_end) growing_ = count <= fewest_;
    const bool with_the_drift = at_an_end || random.chance(2.0 / 3);
    if (with_the_drift == growing_) {
      holders.push_back(fleet_.draw(random));
    } else {
      holders.erase(holders.begin() + static_cast<ptrdiff_t>(random.below(count)));
    }
    return holders;
  }

 private:
  Fleet fleet_;
  size_t fewest_;
  size_t most_;
  bool growing_ = true;
};

// A few peers at tokens that no planner would choose: side by side, and at the very ends of the ring.
inline Ring arbitrary_ring(Random& random) {
  Ring ring{.replicas = static_cast<uint32_t>(1 + random.below(kMaxReplicas)), .tokens_per_weight = 4};
  std::set<Token> distinct;
  for (const size_t count = 1 + random.below(24); distinct.size() < count;) {
    distinct.insert(random.chance(0.3) ? random.below(6) - 3 : random.next());
  }
  std::set<PeerId> peers;
  for (const Token token : distinct) {
    ring.nodes.push_back({token, PeerId{1 + random.below(12)}});
    peers.insert(ring.nodes.back().peer);
  }
  const size_t zones = 1 + random.below(5);
  for (const PeerId peer : peers) ring.holders.push_back({peer, 1, std::to_string(random.below(zones))});
  return ring;
}

// A state whose members are just the holders.
inline ClusterState state_of(const Ring& ring, const std::optional<Ring>& target = std::nullopt) {
  ClusterState state{.layout = {ring}};
  std::set<PeerId> peers;
  for (const Holder& holder : ring.holders) peers.insert(holder.id);
  if (target) {
    state.move = Move{.target = {*target}};
    for (const Holder& holder : target->holders) peers.insert(holder.id);
  }
  for (const PeerId peer : peers) state.members.push_back({.id = peer, .role = Role::member});
  return state;
}

}  // namespace gyre
