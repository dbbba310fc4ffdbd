// Where requests enter a peer, from clients or forwarded. It refuses those that are malformed, holds those
// for which the peer is not ready, and passes each to its flow.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "node/cluster/orders.h"
#include "node/cluster/seeker.h"
#include "node/cluster/witness.h"
#include "node/data/router.h"
#include "node/query/aggregator.h"
#include "node/traffic.h"
#include "node/upkeep/audits.h"
#include "node/upkeep/compactor.h"

namespace gyre {

class Reception {
 public:
  struct Flows {
    Router& router;
    Scanner& scanner;
    Aggregator& aggregator;
    Orders& orders;
    Audits& audits;
    Compactor& compactor;
  };

  Reception(const Context& context, const Seeker& seeker, const Witness& witness, const Flows& flows)
      : context_(context), seeker_(seeker), witness_(witness), flows_(flows) {}

  void submit(Request&& request, ReplyTo reply_to);
  // `first_arrival` is false if the network may have delivered this before.
  void on(PeerId from, Forward forward, bool first_arrival);

  bool busy() const;
  bool idle() const { return bytes_in_flight() == 0 && flows_.orders.empty(); }
  const Traffic& traffic() const { return traffic_; }

  void advance();
  void tick() { traffic_.tick(context_.now()); }

 private:
  struct Arrival {
    Request request;
    Instant came_at;
    bool forwarded = false;
    ReplyTo reply_to;
  };

  struct Caller {
    size_t kind = 0;
    Instant came_at;
    ReplyTo reply_to;
  };

  void receive(Request&& request, bool forwarded, ReplyTo&& reply_to);
  // Returns false if it must wait, and has then taken nothing.
  bool try_to_start(Request& request, Instant came_at, bool forwarded, ReplyTo& reply_to);
  size_t bytes_in_flight() const;

  const Context& context_;
  const Seeker& seeker_;
  const Witness& witness_;
  Flows flows_;
  std::list<Arrival> waiting_;
  size_t waiting_bytes_ = 0;
  Traffic traffic_;
  // Reused, so that timing a request allocates nothing.
  std::vector<Caller> callers_;
  std::vector<size_t> free_callers_;
};

}  // namespace gyre
