// Where the peers of a fault test run, and how the ways between them are cut. Clients' traffic is never cut.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/process/harness.h"

namespace gyre::test {

// Ends a fault, and says whether it had taken effect.
using End = std::function<bool()>;
// From and to, by advertised addresses.
using Ways = std::vector<std::pair<Address, Address>>;

class Terrain {
 public:
  virtual ~Terrain() = default;

  // Gives a new peer its address.
  virtual void place(Peer& peer) = 0;
  virtual void start(Peer& peer, const Words& flags) = 0;
  // If it has, a cut may lose only some of them. If not, its peers' clocks can be set.
  virtual bool has_packets() const = 0;
  End cut(const Ways& ways, int percent = 100) { return obstruct(ways, percent); }

 private:
  virtual End obstruct(const Ways& ways, int percent) = 0;
};

// On loopback, each behind a proxy.
std::unique_ptr<Terrain> proxies();

// Moves this process, which must have one thread, to user and network namespaces of its own. All that it does
// there ends with it. Returns why not, if the system does not allow it.
std::optional<std::string> isolate_process();
// Each in a network namespace, with this process's as the router between them. It must have been isolated.
std::unique_ptr<Terrain> namespaces(Sandbox& sandbox);

}  // namespace gyre::test
