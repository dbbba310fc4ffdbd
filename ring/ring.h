// The consistent-hash ring: who holds which tokens, and which peers keep the copies of each arc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "ring/ids.h"
#include "ring/key.h"

namespace gyre {

inline constexpr uint32_t kMaxReplicas = 9;
inline constexpr double kMinWeight = 0.1;
inline constexpr double kMaxWeight = 32;

struct Holder {
  PeerId id{};
  double weight = 1;
  std::string zone;  // Empty is a zone like any other.

  bool operator==(const Holder&) const = default;
};

// A virtual node. Its arc runs from just after the previous token up to and including its own.
struct VirtualNode {
  Token token = 0;
  PeerId peer{};

  bool operator==(const VirtualNode&) const = default;
};

// The part of the ring, above 0 and up to 1, from just after `previous` up to and including `last`.
inline double arc_width(Token previous, Token last) {
  return (static_cast<double>(last - previous - 1) + 1) * 0x1p-64;
}

struct Ring {
  uint32_t replicas = 3;
  uint32_t tokens_per_weight = 64;
  std::vector<Holder> holders;     // Sorted by id. Each has at least one node.
  std::vector<VirtualNode> nodes;  // Sorted by token, with no token twice.

  bool holds(PeerId peer) const;
  // The first node at or after the token. It is one past the last if the arc wraps around.
  size_t node_for(Token token) const;
  bool operator==(const Ring&) const = default;
};

using Peers = absl::InlinedVector<PeerId, 4>;

// For each node, the peers that keep its arc: the node's own peer first, and then the next distinct peers,
// in distinct zones where possible. There are `replicas` of them, or all holders while there are fewer.
std::vector<Peers> replicas_of_arcs(const Ring& ring);

// Each holder's part of all copies. The parts sum to 1.
std::map<PeerId, double> shares(const Ring& ring);

}  // namespace gyre
