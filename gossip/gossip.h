// Who is alive: SWIM (Das, Gupta and Motivala, 2002), with Lifeguard's rule that a slow observer accuses
// less (Dadgar, Phillips and Currey, 2018).
//
// A peer probes one other at a time. With no answer it asks a few more to try, and then suspects. Rumours
// ride on the probes, so a suspect hears of it and refutes. Those two are also passed on at once, to a few
// peers. No tick takes longer for there being more members. Who the members are is not decided here.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/random.h"
#include "base/time.h"
#include "gossip/liveness.h"
#include "gossip/probe.h"
#include "ring/cluster_state.h"

namespace gyre {

struct Health {
  Liveness liveness = Liveness::alive;
  Duration since{};  // When it got that liveness, on the clock of Gossip::awake.
  Incarnation incarnation = 0;
  Address address;
  bool direct = true;     // Our last attempt to reach it ourselves worked.
  uint64_t answered = 0;  // The newest of our probes that it answered directly.
  Report report;

  uint64_t asked = 0;  // Our newest probe of it,
  Instant asked_at{};  // and when that left.
  // Its time of day less our Instant, from an answer that came promptly.
  std::optional<Duration> clock_offset;

  // The start of it that the address and the liveness are of.
  uint32_t boot() const { return static_cast<uint32_t>(incarnation >> 32); }
};

class Gossip {
 public:
  class Outlet {
   public:
    virtual ~Outlet() = default;
    virtual Instant now() const = 0;
    virtual void send(PeerId to, Probe probe) = 0;
    virtual void died(PeerId peer) = 0;
    // It was dead or has restarted, or it is this peer and was suspected. Either may have missed writes.
    virtual void returned(PeerId peer) = 0;
  };

  // `boot` is higher at each start of this peer.
  Gossip(PeerId self, const Address& address, uint32_t boot, Random& random, Outlet& outlet);

  // They are sorted by id. It greets those that are new to it, some at once and the rest soon.
  void set_members(std::span<const Member> members);
  // To be kept up to date. The reference lasts until the members change.
  Report& own_report() { return peers_[self_].report; }

  void tick();
  void receive(PeerId from, const Probe& probe);
  // The connection to that peer broke or was refused.
  void link_failed(PeerId peer);
  // Pings out of turn. Health::answered reaches the result once the peer has answered.
  uint64_t ask(PeerId peer);
  // The same, and suspects it if nobody gets an answer.
  uint64_t probe(PeerId peer);
  // Pings a few peers out of turn, to get news going.
  void stir();

  // Null unless `peer` is a member or this peer itself.
  const Health* health(PeerId peer) const;
  bool dead(PeerId peer) const;
  Duration dead_for(PeerId peer) const;
  // Whether a request sent to it is likely to be answered.
  bool reachable(PeerId peer) const;

 private:
  struct Probing {
    uint64_t sequence = 0;
    Duration began{};
    bool relayed = false;
    bool heard_back = false;  // From anyone. If not, the fault is likely ours.
  };

  void greet_strangers();
  void start_probes();
  void relay(PeerId peer, Probing& probing);
  void expire_probes();
  void expire_suspicions();
  void acknowledged(PeerId from, const Probe& ack);
  void hear(const Rumor& rumor);
  void spread(PeerId peer);
  void send(PeerId to, Probe::Kind kind, uint64_t sequence, PeerId asker, PeerId subject);
  Rumor rumor_about(PeerId peer) const;
  std::vector<PeerId> some_reachable(size_t count);
  Duration strained(Duration duration) const { return duration * (1 + strain_); }
  double scale() const;

  PeerId self_;
  Random& random_;
  Outlet& outlet_;
  boost::unordered_flat_map<PeerId, Health> peers_;
  std::vector<PeerId> rotation_;  // The others, shuffled.
  size_t turn_ = 0;
  std::vector<PeerId> strangers_;  // Members that have yet to be probed for the first time.
  std::set<PeerId> doubtful_;      // All that are not reachable, and some that lately were not.
  std::map<PeerId, Probing> probing_;
  std::map<PeerId, int> news_;  // How many more times to pass on what we know of each.
  uint64_t sequence_;
  int strain_ = 0;
  bool urgent_ = false;  // It has heard a suspicion, or the end of one, since it last passed those on.

  // Stands still while this peer is paused, so that it blames nobody for its own absence.
  Duration awake_{};
  Instant last_tick_{};
  Duration next_probe_{};
  Duration next_stir_{};
};

}  // namespace gyre
