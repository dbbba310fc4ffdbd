// Chooses the next cluster state, by single-decree Paxos (Lamport, 1998) among the voters of the current
// one. There is no leader: any peer may propose, and any voter finishes what another left half done.
//
// Only peers in one epoch hear each other, so a value travels as its changes to that epoch's state.
//
// A state with a new cluster id is a forced founding by survivors who are no majority. It needs all of their
// votes instead, and is not bound by what the old majority may have chosen.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "node/context.h"

namespace gyre {

class Agreement {
 public:
  explicit Agreement(const Context& context);

  // An attempt is under way, or one has just failed.
  bool busy() const { return context_.now() < idle_at_; }
  // One attempt to make `wish` the next state. It may fail, or choose another's wish.
  void propose(ClusterState wish);
  // No value that has not been sent yet will be.
  void abandon() { attempt_.reset(); }
  // Rises whenever a value of ours may have been accepted somewhere.
  uint64_t values_sent() const { return values_sent_; }

  void on(PeerId from, const Propose& proposal);
  // Returns the next state if this vote has chosen it.
  SharedState on(PeerId from, const Vote& vote);
  void epoch_changed();
  void tick();

 private:
  struct Attempt {
    Ballot ballot;
    SharedState value;
    bool founding = false;
    std::vector<PeerId> voters;
    bool accepting = false;
    Ballot highest_accepted;
    std::set<PeerId> agreed;
  };

  void attempt(SharedState value);
  void await_proposer();
  void canvass();

  const Context& context_;
  Vote vote_;
  Instant finish_at_{};  // What it has accepted, unless it hears more before.
  std::optional<Attempt> attempt_;
  uint64_t round_ = 0;
  int attempts_ = 0;  // In this epoch.
  Instant idle_at_{};
  uint64_t values_sent_ = 0;
};

}  // namespace gyre
