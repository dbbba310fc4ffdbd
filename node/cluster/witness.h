// Notices a data directory that was put back from an older copy. Such a peer has forgotten votes and
// acknowledgements, and must not serve under its old id.
//
// Every frame says how far its sender's log has come, and each member remembers that of the others. A peer
// whose new life began before a point that it was seen to reach is disowned. So a peer that starts asks all
// the members, and gives the first few dozen time to object before it serves.
#pragma once

#include <optional>
#include <set>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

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
  void load(std::string_view name);
  void save();
  void vouch_if_heard();

  const Context& context_;
  View& view_;
  boost::unordered_flat_map<PeerId, Life> seen_;
  std::set<PeerId> lately_;  // Those that the note of all of them is behind on.
  bool unsaved_ = false;
  Instant next_count_{};
  Instant next_save_{};
  std::optional<Instant> began_;
  bool cleared_;
};

}  // namespace gyre
