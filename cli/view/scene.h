// All that the live view knows: the latest status, and the events that it infers from one to the next.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/view/palette.h"
#include "present/atlas.h"
#include "present/overview.h"

namespace gyre::cli {

struct Event {
  WallTime time;
  std::string text;
  Style style;
};

struct Scene {
  std::optional<Status> status;  // Nothing until a peer has answered.
  std::vector<PeerRow> rows;
  std::shared_ptr<const Placement> placement;
  HotSpots hot;
  std::map<Address, Ink> inks;   // A peer keeps its ink while others come and go.
  std::deque<Event> events;      // The newest last.
  std::deque<uint64_t> traffic;  // All live peers' requests a second, at each poll.
  std::string trouble;           // Why the last poll failed, if it did.

  void update(const Reply& poll, WallTime now);
  void add(Event event);

  const PeerRow* find(PeerId id) const;
};

}  // namespace gyre::cli
