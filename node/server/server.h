// Runs a peer for real: sockets, clocks and files around the core.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "ring/cluster_state.h"

namespace gyre {

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 7001;
  Address advertise;  // Empty for `host` and `port`.
  std::filesystem::path data;
  std::vector<Address> join;
  std::optional<double> weight;  // If not what it was, or 1 for a new peer.
  std::string zone;
  std::string replace;  // A dead member whose place this peer takes: its address, or the start of its id.
  bool router = false;  // It serves clients, and holds no data.
  Settings settings;    // Used only if this peer founds the cluster.
};

// Returns after SIGINT or SIGTERM, or once the peer has left the cluster. It logs to standard error.
// Throws std::invalid_argument for options that cannot work, and another std::exception for any other
// failure.
void serve(const ServerOptions& options);

}  // namespace gyre
