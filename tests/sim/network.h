#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/address.h"
#include "base/time.h"
#include "wire/messages.h"

namespace gyre::sim {

class Cluster;
class Machine;

struct Packet {
  Address from;
  Address to;
  Lane lane{};
  std::shared_ptr<const std::string> frame;

  Envelope open() const;
};

template <class... Kinds>
bool carries(const Packet& packet) {
  return std::ranges::any_of(packet.open().messages,
                             [](const Message& message) { return is_one_of<Kinds...>(message); });
}

// Carries real, encoded frames. Each has its own delay, so they overtake each other even in fair weather.
class Network {
 public:
  struct Weather {
    double loss = 0;
    double repeats = 0;
    double stragglers = 0;  // These take up to `longest_delay`.
    Duration longest_delay = 1s;
  };

  explicit Network(Cluster& cluster) : cluster_(cluster) {}

  void send(const Packet& packet);
  // Null if no machine is running there.
  Machine* listener_at(const Address& address) const;
  void came_up(Machine& machine);
  void went_down(const Address& address, bool silently);

  // In one direction only.
  void cut(const Address& from, const Address& to) { cuts_.emplace(from, to); }
  void heal();

  // A hash of all that was ever sent, and when.
  uint64_t fingerprint() const { return fingerprint_; }

  Weather weather;
  std::function<bool(const Packet&)> drops;  // If set, it sees every packet.

 private:
  void deliver(const Packet& packet);

  Cluster& cluster_;
  boost::unordered_flat_map<Address, Machine*> listening_;
  std::set<std::pair<Address, Address>> cuts_;
  std::set<Address> silent_;  // A call to these is not even refused.
  uint64_t fingerprint_ = 0;
};

}  // namespace gyre::sim
