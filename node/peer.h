// One peer, with no I/O: it is given frames, requests, disk completions and ticks, on one thread. This
// file only connects the flows in the folders beside it.
#pragma once

#include <cstdint>
#include <string_view>

#include "gossip/gossip.h"
#include "node/atomic/acceptor.h"
#include "node/cluster/farewell.h"
#include "node/cluster/gauge.h"
#include "node/cluster/steward.h"
#include "node/index/builder.h"
#include "node/index/weeder.h"
#include "node/query/searcher.h"
#include "node/reception.h"
#include "node/sync/mover.h"
#include "node/sync/repair.h"
#include "node/upkeep/purger.h"
#include "node/upkeep/sweeper.h"

namespace gyre {

// Any call may throw StorageError, after which the Peer must be destroyed. The disk must not complete any
// work once it has been.
class Peer final : private Gossip::Outlet {
 public:
  Peer(PeerConfig config, Host& host, Disk& disk, uint64_t seed);

  // `reply_to` must not call back into the Peer.
  void submit(Request&& request, ReplyTo reply_to) {
    reception_.submit(std::move(request), std::move(reply_to));
  }
  // While it is, no more should be submitted.
  bool busy() const { return reception_.busy(); }

  // Whether clients do well to come here: it is a member that is not leaving, and is not cut off from the
  // rest.
  bool ready() const;
  // Before a stop: tells the others to send no more requests this way. It serves whatever still comes.
  void drain();
  // They have all heard that, and nothing is under way.
  bool drained() const { return farewell_ && farewell_->heard() && reception_.idle(); }
  // Whether changes wait for an operator to commit them.
  bool staged() { return view_.shared_state() && agenda_.has_staged(); }
  const Traffic& traffic() const { return reception_.traffic(); }

  // `frame` has no length in front. `from` is the address that its sender gives as its own.
  void receive(const Address& from, std::string_view frame);
  // A connection to that address broke or was refused.
  void link_failed(const Address& address);
  // Every kTickInterval.
  void tick();
  // Must follow each batch of the calls above and of disk completions. Nothing is sent or logged before it,
  // so the larger the batch, the fewer the frames and syncs.
  void flush();
  // May follow that, once all has been sent.
  void work_ahead() { store_.work_ahead(); }

  // For the next identity, if this one is cast out.
  std::vector<Record> hints() const { return hints_.all(); }

  const Context& context() const { return context_; }

 private:
  struct Sender {
    PeerId id;
    bool first_arrival;
  };

  Instant now() const override { return context_.now(); }
  void send(PeerId to, Probe probe) override;
  void died(PeerId peer) override;
  void returned(PeerId peer) override;

  bool will_hear(const Envelope& envelope, const Message& message) const;
  void dispatch(const Sender& from, Message&& message);
  void learn(SharedState state);
  void follow_state();
  void advance();
  void report_progress();
  void report_load();
  void require_protocol(const ClusterState& state) const;
  void ask_for_weight();
  void leave_if_done();
  void retire(Ending ending, SharedState last);

  PeerConfig config_;
  Random random_;
  Store store_;
  View view_;
  Gossip gossip_;
  Post post_;
  ClusterClock clock_;
  SyncWaiters waiters_;
  Thermometer thermometer_{view_, random_};
  Context context_;

  Replica replica_{context_};
  Coordinator coordinator_{context_, replica_};
  Acceptor acceptor_{context_, replica_};
  Transactor transactor_{context_, coordinator_.poster()};
  Hints hints_{context_, coordinator_};
  Executor executor_{context_, coordinator_, transactor_, hints_};
  Router router_{context_, executor_};

  Searcher searcher_{context_};
  Scanner scanner_{context_, executor_};
  Aggregator aggregator_{context_, scanner_};
  Builder builder_{context_, coordinator_.poster()};
  Weeder weeder_{context_, coordinator_};

  Syncs syncs_{context_};
  Mover mover_{context_, syncs_};
  Repair repair_{context_, syncs_};
  Handover handover_{context_, syncs_};
  Purger purger_{context_, syncs_, transactor_, hints_, handover_};
  Sweeper sweeper_{context_, transactor_};
  Compactor compactor_{context_, sweeper_};
  Audits audits_{context_, syncs_, coordinator_};

  Witness witness_{context_, view_};
  Seeker seeker_{context_, config_};
  Agreement agreement_{context_};
  Gauge gauge_{context_};
  Agenda agenda_{context_};
  PurgeAgenda purge_agenda_{context_, config_.purge_rest};
  Steward steward_{context_, agenda_, purge_agenda_, agreement_};
  Orders orders_{context_, agenda_, agreement_};

  Reception reception_{
      context_, seeker_, witness_, {router_, scanner_, aggregator_, orders_, audits_, compactor_}};
  std::optional<Farewell> farewell_;
  Instant installed_at_{};
  Instant files_listed_at_{};
  bool retired_ = false;
};

}  // namespace gyre
