#pragma once

#include <utility>

#include "node/doors/http/backend.h"
#include "node/doors/http/metrics.h"
#include "node/doors/http/problem.h"
#include "node/peer.h"

namespace gyre::http {

class PeerBackend final : public Backend {
 public:
  explicit PeerBackend(Gate& gate) : peer_(gate.peer()), pass_(gate) {}

  bool needs_token() const override { return pass_.needs_token(); }
  std::optional<Denial> admit(std::string_view token) override {
    pass_.present(token);
    return pass_.denial();
  }
  void submit(Request request, ReplyTo reply_to) override {
    pass_.submit(std::move(request), std::move(reply_to));
  }
  bool busy() const override { return peer_.busy(); }
  bool ready() const override { return peer_.ready(); }
  const Address& address() const override { return context().gossip.health(context().self())->address; }
  std::string metrics() const override {
    if (pass_.provisional()) throw Problem(503, "this peer has not heard from its cluster yet");
    return metrics_of(peer_);
  }

 private:
  const Context& context() const { return peer_.context(); }

  Peer& peer_;
  Pass pass_;
};

}  // namespace gyre::http
