// Runs a peer for real: sockets, clocks and files around the core.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "node/budget.h"
#include "ring/cluster_state.h"
#include "wire/versions.h"

namespace gyre {

enum class LogFormat : uint8_t { text, json };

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
  Budget memory;
  Settings settings;               // Used only if this peer founds the cluster.
  bool evict_after_given = false;  // If not, a cluster beyond loopback is more patient.

  std::filesystem::path credentials;  // Empty for plain text, on loopback only.
  std::string peer_name;  // Which the certificates of all peers bear, if they have different keys.
  LogFormat log_format = LogFormat::text;
  Versions versions;
};

// Returns once it has drained after SIGINT or SIGTERM, at once after a second one, or once the peer has left
// the cluster. It logs to standard error. Throws std::invalid_argument for options that cannot work, and
// another std::exception for any other failure.
void serve(const ServerOptions& options);

}  // namespace gyre
