// One peer, with no I/O: it is given frames, requests, disk completions and ticks, on one thread. This
// file only connects the flows in data/, sync/ and cluster/.
#pragma once

#include <cstdint>
#include <list>
#include <string_view>

#include "gossip/gossip.h"
#include "node/cluster/agenda.h"
#include "node/cluster/agreement.h"
#include "node/cluster/orders.h"
#include "node/cluster/seeker.h"
#include "node/cluster/steward.h"
#include "node/context.h"
#include "node/data/coordinator.h"
#include "node/data/replica.h"
#include "node/data/router.h"
#include "node/data/scanner.h"
#include "node/sync/handover.h"
#include "node/sync/mover.h"
#include "node/sync/range_sync.h"
#include "node/sync/repair.h"
#include "node/traffic.h"

namespace gyre {

inline constexpr Duration kTickInterval = 20ms;

// Any call may throw StorageError, after which the Peer must be destroyed. The disk must not complete any
// work once it has been.
class Peer final : private Gossip::Outlet {
 public:
  Peer(PeerConfig config, Host& host, Disk& disk, uint64_t seed);

  // `reply_to` must not call back into the Peer.
  void submit(Request request, ReplyTo reply_to);
  // While it is, no more should be submitted.
  bool busy() const;

  // `frame` has no length in front. `from` is the address that its sender gives as its own.
  void receive(const Address& from, std::string_view frame);
  // A connection to that address broke or was refused.
  void link_failed(const Address& address);
  void tick();
  // Must follow each batch of the calls above and of disk completions. Nothing is sent or logged before it,
  // so the larger the batch, the fewer the frames and syncs.
  void flush();

  const Context& context() const { return context_; }

 private:
  struct Early {
    Request request;
    Instant deadline;
    ReplyTo reply_to;
  };
  struct Sender {
    PeerId id;
    bool first_arrival;
  };

  void send(PeerId to, Probe probe) override;
  void died(PeerId peer) override;
  void returned(PeerId peer) override;

  void start(Request request, Instant deadline, ReplyTo reply_to);
  void dispatch(const Sender& from, Message&& message);
  void learn(SharedState state);
  void follow_state();
  void advance();
  void publish_report();
  bool has_left() const;
  void retire(Ending ending, SharedState last);

  PeerConfig config_;
  Random random_;
  Store store_;
  View view_;
  Gossip gossip_;
  Post post_;
  Context context_;

  Replica replica_{context_};
  Coordinator coordinator_{context_, replica_};
  Router router_{context_, replica_, coordinator_};
  Scanner scanner_{context_, replica_, coordinator_};

  Syncs syncs_{context_};
  Mover mover_{context_, syncs_};
  Repair repair_{context_, syncs_};
  Handover handover_{context_, syncs_};

  Seeker seeker_{context_, config_};
  Agreement agreement_{context_};
  Agenda agenda_{context_};
  Steward steward_{context_, agenda_, agreement_};
  Orders orders_{context_, agenda_, agreement_};

  std::list<Early> early_;  // Requests that came before the peer had a cluster.
  size_t early_bytes_ = 0;
  Traffic traffic_;
  Report report_{.version = GYRE_VERSION};
  Instant installed_at_{};
  bool retired_ = false;
};

}  // namespace gyre
