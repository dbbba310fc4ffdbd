// Notices a data directory that was put back from an older copy. Such a peer has forgotten votes and
// acknowledgements, and must not serve under its old id.
//
// Every frame says how far its sender's log has come, and each member remembers that of the others. A peer
// whose new life began before a point that it was seen to reach is disowned. So a peer that starts asks all
// the members before it serves.
#pragma once

#include <map>

#include "node/context.h"

namespace gyre {

class Witness {
 public:
  Witness(const Context& context, View& view);

  // Notes the sender's progress, or disowns it and returns false.
  bool admits(const Envelope& envelope);
  // Whether the others have had their chance to disown this peer.
  bool cleared() const { return cleared_; }

  void advance();
  void tick();

 private:
  const Context& context_;
  View& view_;
  std::map<PeerId, Life> seen_;
  bool unsaved_ = false;
  Instant next_save_{};
  Instant began_;
  bool cleared_;
};

}  // namespace gyre
