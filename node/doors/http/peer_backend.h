#pragma once

#include <utility>

#include "node/doors/http/backend.h"
#include "node/doors/http/metrics.h"
#include "node/peer.h"

namespace gyre::http {

class PeerBackend final : public Backend {
 public:
  explicit PeerBackend(Peer& peer) : peer_(peer) {}

  void submit(Request request, ReplyTo reply_to) override {
    peer_.submit(std::move(request), std::move(reply_to));
  }
  bool busy() const override { return peer_.busy(); }
  bool ready() const override { return peer_.ready(); }
  const Address& address() const override { return context().gossip.health(context().self())->address; }
  std::string metrics() const override { return metrics_of(peer_); }

 private:
  const Context& context() const { return peer_.context(); }

  Peer& peer_;
};

}  // namespace gyre::http
