// The options of `gyre node`. One table serves the flags, the GYRE_* variables and the TOML file.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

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

// Throws std::invalid_argument for a GYRE_* variable that looks like a misspelt setting. Returns the others
// that are no settings, such as those that Kubernetes makes for a service named gyre.
std::vector<std::string> check_variables(const std::vector<std::string>& names);

// Flags win, then variables, then the file that `config` names. Throws std::invalid_argument, which
// names the setting at fault, also if another source overrides it.
ServerOptions configure_node(const Flags& flags, const Environment& environment);

}  // namespace gyre::cli
