// Messages in and out. What one turn of the loop sends to a peer leaves as one frame for each lane.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "gossip/gossip.h"
#include "node/host.h"
#include "node/view.h"
#include "wire/messages.h"

namespace gyre {

class Post {
 public:
  Post(Host& host, const View& view, const Store& store, const Gossip& gossip);

  // Never given out twice, even by an earlier start of this peer, so a late answer meets no new question.
  uint64_t next_id() { return ++last_id_; }

  // Drops the message if this turn already has too much for that peer.
  void send(PeerId to, Message message);
  // Sends once everything written to the store so far is durable.
  void send_after_sync(PeerId to, Message message);
  void send_to_whoever_is_at(const Address& address, Message message);
  // Sends our state to a peer that is behind, unless it has just been sent. If the peer is known to be in
  // a recent epoch of this cluster, only the changes go.
  void send_news(PeerId to, Epoch known = 0);

  // Notes where the sender is. Returns whether the frame is surely arriving for the first time.
  bool register_arrival(const Address& from, const Envelope& envelope);
  // Zero until we have heard from it. Only after that can a frame to it count as arriving for the first time.
  uint32_t boot_of(PeerId peer) const;
  void forget_strangers();

  // Messages that this peer has sent to itself.
  std::vector<Message> take_own();
  void flush();

 private:
  // Remembers the last 64 sequence numbers, and takes older ones for repeats.
  struct Window {
    uint64_t highest = 0;
    uint64_t seen = 0;

    bool admit(uint64_t sequence);
  };
  struct Queue {
    std::vector<Message> messages;
    size_t bytes = 0;
  };
  struct Contact {
    Address address;
    uint32_t boot = 0;
    Instant heard_at{};
    Window received;
    uint64_t sent = 0;
    Epoch told = 0;
    Instant told_at{};
    std::array<Queue, kLanes> queued;
  };
  struct Held {
    LogPosition until;
    PeerId to;
    Message message;
  };

  void flush_lane(PeerId to, Lane lane);
  void transmit(const Address& address, Lane lane, Envelope& envelope);

  Host& host_;
  const View& view_;
  const Store& store_;
  const Gossip& gossip_;
  uint64_t last_id_;
  boost::unordered_flat_map<PeerId, Contact> contacts_;
  std::vector<std::pair<PeerId, Lane>> waiting_;
  std::deque<Held> held_;
  LogPosition acknowledged_ = 0;
  std::vector<Message> own_;
  std::string frame_;
};

}  // namespace gyre
