#include "tests/sim/network.h"

#include <boost/container_hash/hash.hpp>

#include "tests/sim/cluster.h"
#include "wire/framing.h"
#include "wire/peer_codec.h"

namespace gyre::sim {

Envelope Packet::open() const {
  return decode_envelope(std::string_view(*frame).substr(kFrameHeaderBytes)).value();
}

void Network::send(const Packet& packet) {
  Random& random = cluster_.random;
  boost::hash_combine(fingerprint_, std::hash<std::string>()(*packet.frame));
  boost::hash_combine(fingerprint_, cluster_.scheduler.now().time_since_epoch().count());
  if ((drops && drops(packet)) || cuts_.contains({packet.from, packet.to}) || random.chance(weather.loss))
    return;
  do {
    const Duration delay =
        random.between(50us, random.chance(weather.stragglers) ? weather.longest_delay : 1ms);
    cluster_.scheduler.after(delay, [this, packet] { deliver(packet); });
  } while (random.chance(weather.repeats));
}

void Network::deliver(const Packet& packet) {
  if (Machine* receiver = listener_at(packet.to)) return receiver->receive(packet.from, packet.frame);
  Machine* sender = listener_at(packet.from);
  if (sender != nullptr && !silent_.contains(packet.to)) sender->link_failed(packet.to);
}

Machine* Network::listener_at(const Address& address) const {
  const auto found = listening_.find(address);
  return found != listening_.end() ? found->second : nullptr;
}

void Network::came_up(Machine& machine) { listening_.try_emplace(machine.address(), &machine); }

void Network::went_down(const Address& address, bool silently) {
  listening_.erase(address);
  if (silently) {
    silent_.insert(address);
    return;
  }
  silent_.erase(address);
  for (Machine& machine : cluster_.machines) machine.link_failed(address);
}

void Network::heal() {
  cuts_.clear();
  weather = {};
  drops = nullptr;
}

}  // namespace gyre::sim
