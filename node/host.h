#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "node/budget.h"
#include "ring/cluster_state.h"
#include "storage/store.h"
#include "wire/messages.h"
#include "wire/versions.h"

namespace gyre {

inline constexpr Duration kTickInterval = 20ms;

struct PeerConfig {
  Address address;
  std::vector<Address> join;
  std::optional<double> weight;  // A member asks for it if it has changed since the last start.
  std::string zone;
  std::string replace;  // A dead member's address, or the start of its id.
  bool router = false;  // It joins as one, and holds no data.
  // A cluster to join with no seeking, for a peer that starts afresh after it was a member.
  SharedState former;
  std::vector<Record> hints;  // That it had then, and still owes their replicas.
  StoreLimits limits;
  Duration purge_rest = 5s;  // Between rounds. Less frees space sooner, and gives up more slow writes.

  Versions versions;

  // These two are used only to found a cluster.
  Settings settings;
  uint32_t tokens_per_weight = Ring().tokens_per_weight;
};

enum class Severity : uint8_t { info, warning };

enum class Ending : uint8_t {
  left,  // It was asked to, and has handed over all that it held.
  // After the others, its data must never be served again.
  dismissed,  // It was asked to leave, and the cluster went on before it had handed everything over.
  cast_out,   // The cluster went on without it.
  rolled_back,
  damaged,
};

// All that the core knows of the world, besides its Disk. Asio provides it in production and the simulator
// in tests. No call may re-enter the Peer.
class Host {
 public:
  virtual ~Host() = default;

  virtual Instant now() const = 0;
  virtual WallTime wall_time() const = 0;
  // It changes with the memory that is in use.
  virtual const Allowance& allowance() {
    static const Allowance ample = Budget().allowance();
    return ample;
  }
  // The frame may be lost.
  virtual void send(const Address& to, Lane lane, std::string_view frame) = 0;
  // Has `flush` called again as soon as whatever is waiting has been handled.
  virtual void wake() = 0;
  virtual void log(Severity severity, std::string_view line) = 0;
  // The members or the ring have changed. A note of them outside the store lets a peer that loses its store
  // find them.
  virtual void remember(PeerId self, const SharedState& state) = 0;
  // This identity is over, and the Peer should be destroyed.
  virtual void retire(Ending ending, SharedState last) = 0;
};

}  // namespace gyre
