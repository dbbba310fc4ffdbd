#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/random.h"
#include "gossip/gossip.h"
#include "node/cluster_clock.h"
#include "node/host.h"
#include "node/post.h"
#include "node/sync_waiters.h"
#include "node/thermometer.h"
#include "node/view.h"
#include "storage/store.h"
#include "wire/request.h"

namespace gyre {

// Called exactly once, unless the Peer is destroyed first, and perhaps before the call that was given it
// returns.
using ReplyTo = std::function<void(Reply&&)>;

// The services that every flow of a peer uses.
struct Context {
  Host& host;
  Random& random;
  Store& store;
  const View& view;
  Gossip& gossip;
  Post& post;
  const ClusterClock& clock;
  SyncWaiters& waiters;
  Thermometer& thermometer;

  Instant now() const { return host.now(); }
  PeerId self() const { return view.self(); }

  // Runs the task once everything written to the store so far is durable, or at the deadline.
  void after_sync(Instant deadline, SyncWaiters::Task task) const {
    waiters.add(store.written(), deadline, std::move(task));
  }

  // Its address, if it is a member or this peer.
  std::string name_of(PeerId peer) const {
    const Health* health = gossip.health(peer);
    return health != nullptr ? health->address : to_string(peer);
  }
  std::vector<std::string> names_of(const auto& peers) const {
    std::vector<std::string> names;
    names.reserve(peers.size());
    for (const PeerId peer : peers) names.push_back(name_of(peer));
    std::ranges::sort(names);
    return names;
  }
  // The trace of a request that this peer coordinated.
  std::vector<Hop> path_through(const Peers& replicas) const {
    std::vector<Hop> path{{name_of(self()), Hop::Part::coordinated}};
    for (const PeerId peer : replicas) path.push_back({name_of(peer), Hop::Part::answered});
    return path;
  }
  // Those that this peer holds, without the entries of global indexes.
  uint64_t users_records() const {
    uint64_t records = 0;
    for (const auto& [id, digest] : store.summaries().tables()) {
      const Table* table = view.state().find(id);
      records += is_shared(id) && (table == nullptr || !table->hidden()) ? digest.values : 0;
    }
    return records;
  }
  // Whether this peer is the first of the key's replicas that is alive.
  bool leads(std::string_view key) const {
    const Peers& replicas = view.placement().replicas_at(key).current.peers;
    const auto first = std::ranges::find_if(replicas, [this](PeerId peer) { return !gossip.dead(peer); });
    return first != replicas.end() && *first == self();
  }
  // As a predicate for quorums.
  auto not_dead() const {
    return [this](PeerId peer) { return !gossip.dead(peer); };
  }
};

}  // namespace gyre
