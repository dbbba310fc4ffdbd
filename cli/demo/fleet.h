// The demo's peers: real `gyre node` processes, with their data in a scratch directory.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/scratch_directory.h"
#include "cli/demo/child.h"
#include "cli/demo/port.h"
#include "client/client.h"

namespace gyre::cli {

// The thread that made it starts all peers, since they die with that thread. Any thread may do the rest.
// What cannot be done throws std::invalid_argument.
class Fleet {
 public:
  // Starts `count` peers on consecutive ports. `settings` are flags of `gyre node`.
  Fleet(uint16_t first_port, uint16_t count, std::vector<std::string> settings);

  // On the next free port.
  Address add();
  void kill(const Address& peer);
  void restart(const Address& peer);

  // The peers that run and have taken their ports. The demo talks to no other address.
  std::vector<Address> serving();
  bool runs(const Address& peer);
  size_t running();
  // Throws a Failure with the last words of a peer that failed by itself.
  void check();

  // Sends through a serving peer. Clients that have none yet get each in turn.
  Reply send(Client& client, const Request& request);

 private:
  struct Peer {
    Port port;
    std::unique_ptr<Child> process;
    bool listens = false;

    bool runs() const { return !process->exit_code(); }
  };

  Peer& find(const Address& address);
  Address enrol(Port port);
  void start(const Address& address, const std::vector<Address>& join);
  std::filesystem::path log_of(const Peer& peer) const;

  ScratchDirectory directory_;
  std::vector<std::string> settings_;
  uint32_t next_port_;
  std::atomic<size_t> turn_ = 0;
  std::recursive_mutex mutex_;
  std::map<Address, Peer> peers_;
};

}  // namespace gyre::cli
