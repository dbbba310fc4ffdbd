// Connections to other peers: one for each lane, made when there is something to send.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

#include "node/peer.h"
#include "node/server/log.h"
#include "node/server/network.h"

namespace gyre {

class Links {
 public:
  Links(Network& network, Log& log, Peer& peer, const PeerConfig& config)
      : network_(network), log_(log), peer_(peer), own_(config.address), versions_(config.versions) {}

  Versions versions() const { return versions_; }
  // Logs why some other program cannot be talked to.
  void complain(Source source, std::string_view other, std::string_view why);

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
  Log& log_;
  Peer& peer_;
  Address own_;
  Versions versions_;
  boost::unordered_flat_map<Address, std::array<Route, kLanes>> routes_;
};

}  // namespace gyre
