// Founds a cluster, and then does it harm: two faults at a time, of every kind in turn.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "tests/faults/terrain.h"

namespace gyre::test {

class Nemesis {
 public:
  Nemesis(Cluster& cluster, Terrain& terrain, uint64_t seed);

  // Starts a fault of each kind, in a random order. It calls `changed` whenever peers may have come or gone.
  void run_round(const std::function<void()>& changed);
  // Ends all faults, and waits for the joins and leaves.
  void heal();

  // For each kind, how many of its faults were seen to take effect.
  const std::map<std::string, int>& tally() const { return tally_; }
  bool has_seen_every_kind() const;
  // What it did and when, a line for each fault.
  const std::string& story() const { return story_; }

 private:
  struct Kind {
    const char* name;
    End (Nemesis::*begin)(Peer& victim);
  };
  struct Fault {
    const char* kind;
    Peer* victim;
    End end;
  };

  End kill(Peer& victim);
  End pause(Peer& victim);
  End partition(Peer& victim);
  End cut_one_way(Peer& victim);
  End lose_packets(Peer& victim);
  End skew_clock(Peer& victim);
  End join(Peer& victim);
  End leave(Peer& victim);

  Peer& enlist();
  void start(Peer& peer);
  Peer& choose_unharmed();
  void end_oldest_fault();
  void urge_leavers();

  Cluster& cluster_;
  Terrain& terrain_;
  Random random_;
  std::vector<Peer*> staying_;
  std::vector<Peer*> leavers_;
  std::deque<Fault> faults_;
  std::map<std::string, int> tally_;
  std::string story_;
};

}  // namespace gyre::test
