// Who this peer is, and the newest cluster state that it knows. Both are kept on disk.
#pragma once

#include <optional>

#include "base/random.h"
#include "node/cluster/chronicle.h"
#include "node/host.h"
#include "ring/cluster_state.h"
#include "ring/placement.h"
#include "storage/store.h"
#include "wire/messages.h"

namespace gyre {

class View {
 public:
  // Loads the identity, or makes one, and counts this start.
  View(const Host& host, Store& store, Random& random);

  PeerId self() const { return identity_.id; }
  uint32_t boot() const { return identity_.boot; }
  Identity::Standing standing() const { return identity_.standing; }
  // Nothing may be sent before this start is on disk, or the next start could reuse its numbers.
  bool booted() const { return store_.synced() >= booted_at_; }

  Duration age() const { return host_.now() - began_; }

  // What to tell others of this run, given that it has acknowledged the log up to there. Until it is vouched
  // for, it claims no progress: a directory from an older copy must not outgrow suspicion by being restarted.
  Life life(LogPosition acknowledged = 0) const;
  bool vouched_for() const { return !identity_.unvouched_since; }
  void vouch();

  // Null until the peer has found a cluster. `state`, `placement` and `member` need one.
  const SharedState& shared_state() const { return identity_.state; }
  const ClusterState& state() const { return *identity_.state; }
  const Placement& placement() const { return *placement_; }
  const Chronicle& chronicle() const { return chronicle_; }
  bool member() const { return state().find(self()) != nullptr; }
  Epoch epoch() const { return identity_.state ? identity_.state->epoch : 0; }

  // Rises whenever this peer sees the placement change.
  Epoch placed_in() const { return identity_.placed_in; }
  // Rises whenever it may drop its copy of a key that has siblings.
  Epoch tenure() const { return identity_.tenure; }
  bool has_table_of(std::string_view key) const { return state().find(table_at(key)) != nullptr; }
  const Table& table_of(std::string_view key) const { return *state().find(table_at(key)); }
  // Whether the record counts as absent, being a tombstone or Paxos state from before the horizon.
  bool is_purged(RecordView record) const {
    return !record.live() && record.written() < state().purge.horizon;
  }

  void install(SharedState state);
  // The state is on disk. It is logged behind all writes accepted in earlier epochs, so those are too.
  bool saved() const { return store_.synced() >= saved_at_; }

 private:
  bool loses_siblings(const Placement& next) const;
  void save();

  const Host& host_;
  Store& store_;
  Instant began_;
  Identity identity_;
  Life life_;
  std::optional<Placement> placement_;
  Chronicle chronicle_;
  LogPosition booted_at_ = 0;
  LogPosition saved_at_ = 0;
  LogPosition vouched_at_ = 0;
};

}  // namespace gyre
