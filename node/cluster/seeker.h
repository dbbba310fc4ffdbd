// How a peer with an empty directory gets into a cluster.
//
// It asks every address on its --join list. A peer that has a cluster answers with the state, and the
// newcomer then asks to be admitted. A cluster is founded only when every address answers that it is vacant
// and that its own list leads to the very same peers, and then by the lowest id among them.
//
// A newcomer takes the place of the dead member that --replace names, or that had its address: that is
// what a peer finds after its own directory was lost. A peer that can find none of the members that it knows
// asks its --join list again, and takes a newer state of its own cluster from there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/context.h"

namespace gyre {

class Seeker {
 public:
  Seeker(const Context& context, const PeerConfig& config);

  void on(PeerId from, const Seek& seek);
  void on(PeerId from, const Vacant& vacant);
  void epoch_changed() { next_ask_ = {}; }
  void advance();

  // The first state of a new cluster, once it falls to this peer to found one.
  SharedState found_cluster();
  // Why this peer has no cluster yet.
  std::string obstacle() const;

 private:
  struct Answer {
    PeerId peer{};
    uint64_t circle = 0;
    bool router = false;
  };

  uint64_t circle() const;
  void seek();
  void apply();
  // Nothing while it is not yet known whether that member is dead.
  std::optional<PeerId> predecessor() const;

  const Context& context_;
  const PeerConfig& config_;
  std::vector<std::optional<Answer>> answers_;  // One for each address on the list.
  Instant began_;
  Instant next_ask_{};
  bool complained_ = false;
};

}  // namespace gyre
