// Founds a cluster, and then does it harm: two faults at a time, of every kind in turn.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "tests/process/harness.h"
#include "tests/process/switchboard.h"

namespace gyre::test {

class Nemesis {
 public:
  Nemesis(Cluster& cluster, uint64_t seed);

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
  // Ends a fault, and says whether it had taken effect.
  using End = std::function<bool()>;
  struct Kind {
    const char* name;
    End (Nemesis::*begin)(Peer& victim);
  };
  struct Fault {
    const char* kind;
    Peer* victim;
    End end;
  };
  using Ways = std::vector<std::pair<Address, Address>>;

  End kill(Peer& victim);
  End pause(Peer& victim);
  End partition(Peer& victim);
  End cut_one_way(Peer& victim);
  End skew_clock(Peer& victim);
  End join(Peer& victim);
  End leave(Peer& victim);

  End cut(const Ways& ways);
  Peer& enlist();
  void start(Peer& peer);
  Peer& choose_unharmed();
  void end_oldest_fault();
  void urge_leavers();

  Cluster& cluster_;
  Random random_;
  Switchboard switchboard_;
  std::vector<Peer*> staying_;
  std::vector<Peer*> leavers_;
  std::deque<Fault> faults_;
  std::map<std::string, int> tally_;
  std::string story_;
};

}  // namespace gyre::test
