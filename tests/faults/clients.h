// Concurrent clients that read and write a few keys at a time through any peer, and note all that they see.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/random.h"
#include "client/client.h"
#include "tests/process/harness.h"
#include "tests/sim/ledger.h"

namespace gyre::test {

struct Testimony {
  sim::RegisterLedger ledger;
  std::map<std::string, uint64_t> tally;  // By "KIND: OUTCOME".
  std::vector<std::string> oddities;      // Replies that no fault excuses.
};

class Clients {
 public:
  Clients(const std::vector<Peer*>& peers, Security security, uint64_t seed);

  void send_through(const std::vector<Peer*>& peers);
  // Stops them, and reads every key once more. The cluster must be healthy.
  Testimony finish();

 private:
  void use_register(Client& client, Random& random);
  void use_counter(Client& client, Random& random);
  std::string choose_key(std::string_view kind, Random& random) const;
  Reply perform(Client& client, Action action, Duration timeout = 700ms);
  std::vector<Address> gateways();

  const Security security_;
  std::atomic<uint64_t> clock_;  // Orders all calls and returns, and makes each written value unique.
  std::mutex mutex_;             // Guards the next three.
  std::vector<Address> gateways_;
  std::set<std::string> keys_;
  Testimony testimony_;
  std::vector<std::jthread> threads_;
};

}  // namespace gyre::test
