// A simulated world. Everything in it follows from the seed.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "tests/sim/machine.h"
#include "tests/sim/network.h"
#include "tests/sim/scheduler.h"

namespace gyre::sim {

class Cluster {
 public:
  explicit Cluster(uint64_t seed);

  // Starts a machine at the next address, with `blueprint`.
  Machine& add(std::vector<Address> join);
  // Starts so many with one --join list, and runs until they have settled.
  void form(size_t peers);
  // The same end, with no joins: they are all told one state, whose ring is planned as their joins would have
  // it.
  void form_at_once(size_t peers);

  Machine& operator[](size_t index) { return machines[index]; }
  std::vector<Machine*> running();
  std::vector<Address> addresses();
  // The newest that any running machine has.
  SharedState state();

  // Like Scheduler::run_until, for a condition that is too costly to test after each event.
  bool poll(const std::function<bool()>& done, Duration limit);
  // Runs until the reply comes.
  Reply call(Machine& via, Request request);
  // Runs until every running machine is a member of one state, and has nothing left to do about it.
  bool settle(Duration limit = 60s);
  // Mends the network, and has every machine that has not left run at full speed.
  void heal();
  // What is wrong with the stored copies, if anything: each must be on just its replicas, and equal there.
  std::optional<std::string> disagreement();

  // What is still to be delivered or purged, if anything.
  std::optional<std::string> leftovers();

  void narrate(std::string_view line) const;

  Random random;
  Scheduler scheduler;
  Network network{*this};
  std::deque<Machine> machines;
  PeerConfig blueprint;
  bool verbose = false;

 private:
  bool settled();
};

}  // namespace gyre::sim
