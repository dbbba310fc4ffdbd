// What the members' roles and weights, the settings and who is alive ask the ring to become.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/context.h"

namespace gyre {

inline constexpr int kJoinersAtOnce = 32;  // Planning for more would hold up the peer's thread.

struct Wish {
  std::vector<Holder> holders;
  uint32_t replicas = 0;

  static Wish of(const Ring& ring) { return {ring.holders, ring.replicas}; }
  bool operator==(const Wish&) const = default;
};

// The most complete first: if one part of what is asked cannot be done now, the rest still can. None is the
// ring as it is.
std::vector<Wish> ring_wishes(const Context& context);
// Only what cannot wait for an operator: to be rid of the lost, and to finish the founding. It may be the
// ring as it is.
Wish least_wish(const Context& context);

// It has been dead for long enough to be evicted.
bool is_overdue(const Context& context, PeerId peer);
// Why dead peers cannot be evicted, if they cannot.
std::optional<std::string> eviction_obstacle(const Context& context);

}  // namespace gyre
