// The options of `gyre node`. One table serves the flags, the GYRE_* variables and the TOML file.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "node/server/server.h"

namespace gyre::cli {

struct NodeOption {
  std::string name;        // As a flag without its dashes, and as a key of the file.
  std::string value_name;  // Empty for a switch, which is `true` or `false`.
  std::string help;
  // Throws std::invalid_argument.
  void (*set)(ServerOptions& options, const std::string& text);
};

// Those that belong to one peer, and those that belong to the cluster.
std::span<const NodeOption> peer_options();
std::span<const NodeOption> cluster_options();

// The text of each flag that was given, by its option's name.
using Flags = std::map<std::string, std::string>;
using Environment = std::function<std::string(const std::string& name)>;

// Flags win, then variables, then the file that `config` names. Throws std::invalid_argument, which
// names the setting at fault, also if another source overrides it.
ServerOptions configure_node(const Flags& flags, const Environment& environment);

}  // namespace gyre::cli
