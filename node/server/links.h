// Connections to other peers: one for each lane, made when there is something to send.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

#include "node/peer.h"
#include "node/server/network.h"

namespace gyre {

class Links {
 public:
  Links(Network& network, Host& host, Peer& peer, Address own)
      : network_(network), host_(host), peer_(peer), own_(std::move(own)) {}

  // Drops the frame if the link is down or far behind.
  void send(const Address& to, Lane lane, std::string_view frame);
  // For a caller whose greeting went on with `rest`. Null if that is malformed.
  std::unique_ptr<Conversation> answer(Connection& connection, std::string_view rest);

 private:
  class Link;
  struct Route {
    Connection* connection = nullptr;
    Instant dial_at{};
  };

  Route& route(const Address& address, Lane lane) { return routes_[address][static_cast<size_t>(lane)]; }

  Network& network_;
  Host& host_;
  Peer& peer_;
  Address own_;
  boost::unordered_flat_map<Address, std::array<Route, kLanes>> routes_;
  Instant next_complaint_{};
};

}  // namespace gyre
