// The one check of clients' rights. Every door hands its requests to the peer through a Pass, which looks its
// token up in the cluster's present state, so that a revocation also ends the rights of open connections.
//
// A peer that has just started may have missed a revocation. So the gate holds requests until the peer has
// heard from the others, and checks them then.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "wire/request.h"

namespace gyre {

class Pass;
class Peer;

// The least role that may make this request.
Clearance clearance_for(const Request& request);

struct Denial {
  enum class Kind : uint8_t {
    stranger,   // No token, or one that is unknown or revoked.
    forbidden,  // Its role is too low.
    too_early,  // This peer has yet to hear from its cluster, and so cannot tell.
  };

  Kind kind{};
  std::string why;
};

// What all the doors of a peer share.
class Gate {
 public:
  // With no credentials it is open to all. With them it needs tokens, and they may bring a first one.
  Gate(Peer& peer, std::optional<std::string> first_token_hash)
      : peer_(peer), first_token_hash_(std::move(first_token_hash)) {}

  Peer& peer() const { return peer_; }
  bool locked() const { return first_token_hash_.has_value(); }
  // Has the cluster record the first token, so that it can be listed and revoked like any other.
  void tick();
  // Lets held requests go on, or fails them. Due before each of the peer's flushes.
  void advance();

 private:
  friend class Pass;

  struct Held {
    Pass* pass;
    Request request;
    std::function<void(Reply&&)> reply_to;
    Instant deadline;
  };

  void give_up(Held& held);
  bool must_enrol(const ClusterState& state) const;

  Peer& peer_;
  std::optional<std::string> first_token_hash_;
  bool informed_ = !locked();
  std::list<Held> held_;
  size_t held_bytes_ = 0;
  bool enrolling_ = false;
  Instant next_enrolment_{};
};

// One connection's standing at the gate.
class Pass {
 public:
  explicit Pass(Gate& gate) : gate_(gate) {}

  bool needs_token() const { return gate_.locked(); }
  // In place of any that it had. Empty for none.
  void present(std::string_view token);
  // The same, but it keeps the one that it had if this one gives no rights.
  std::optional<Denial> exchange(std::string_view token);
  // Whether it needs a token, and has never been found to have a good one.
  bool anonymous() const { return needs_token() && !was_good_; }
  // Whether a token that seems good may yet turn out to be revoked.
  bool provisional() const { return !gate_.informed_; }
  std::optional<Denial> denial(Clearance needed = Clearance::read);
  // As Peer::submit, unless the request is denied. A Status shows tokens only to an admin, and no hash.
  void submit(Request&& request, std::function<void(Reply&&)> reply_to);

 private:
  std::optional<Clearance> look_up(const ClusterState* state) const;
  void screen_grants(Reply& reply);

  Gate& gate_;
  bool was_good_ = false;
  std::string hash_;
  std::optional<std::pair<ClusterId, Epoch>> looked_up_in_;
  std::optional<Clearance> clearance_;
};

}  // namespace gyre
