// Counts what the machines send, for as long as it lives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/assert.h"
#include "tests/sim/cluster.h"

namespace gyre::sim {

class Tap {
 public:
  explicit Tap(Cluster& cluster) : network_(cluster.network) {
    network_.drops = [this](const Packet& packet) {
      ++frames;
      bytes += packet.frame->size();
      most_bytes_from_one = std::max(most_bytes_from_one, bytes_from_[packet.from] += packet.frame->size());
      if (packet.lane == Lane::data) messages_for_requests += packet.open().messages.size();
      return false;
    };
  }
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;
  ~Tap() { network_.drops = nullptr; }

  uint64_t frames = 0;
  uint64_t bytes = 0;
  uint64_t most_bytes_from_one = 0;
  uint64_t messages_for_requests = 0;

 private:
  Network& network_;
  std::map<Address, uint64_t> bytes_from_;
};

// Between peers, for one put of a new key and for one get of it.
struct RequestCost {
  uint64_t put = 0;
  uint64_t get = 0;

  bool operator==(const RequestCost&) const = default;
};

inline RequestCost cost_of_requests(Cluster& cluster, bool through_replica) {
  const std::string key = through_replica ? "near" : "far";
  const Replicas replicas =
      cluster[0].context().view.placement().replicas_at(stored_key(TableId::standard, key));
  Machine& via = *std::ranges::find_if(
      cluster.machines, [&](const Machine& each) { return replicas.held_by(each.id()) == through_replica; });
  const auto messages_for = [&](Action action) {
    const Tap tap(cluster);
    GYRE_ASSERT(cluster.call(via, {std::move(action)}).outcome == Outcome::done);
    cluster.scheduler.run_for(100ms);
    return tap.messages_for_requests;
  };
  return {messages_for(Put{key, "value"}), messages_for(Get{key})};
}

}  // namespace gyre::sim
