#pragma once

#include <cstdint>
#include <vector>

#include "base/address.h"
#include "gossip/report.h"
#include "ring/ids.h"

namespace gyre {

// Only its subject raises an incarnation: at each start, and to refute a suspicion.
using Incarnation = uint64_t;

// Death is not among the things that can be rumoured. Each peer concludes it alone, from a suspicion that
// nobody refuted, so one deaf peer cannot bury a healthy one.
struct Rumor {
  PeerId peer{};
  Incarnation incarnation = 0;
  bool suspected = false;
  Address address;
};

struct Probe {
  enum class Kind : uint8_t {
    ping,
    ack,
    relay,     // Ping `subject` for me.
    relaying,  // I will. This tells the asker that it can still hear.
  };

  Kind kind{};
  uint64_t sequence = 0;
  PeerId asker{};    // Who wants to know,
  PeerId subject{};  // about whom. A relay is neither, and needs no memory of what it relays.
  std::vector<Rumor> rumors;
  Report report;  // The sender's.
};

}  // namespace gyre
