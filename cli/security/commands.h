// The commands for credentials and tokens. Each prints its result, or throws.
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"

namespace gyre::cli {

struct KeygenOptions {
  std::string file;
  std::vector<std::string> hosts;
  std::vector<std::string> from;  // The operator's own PEM files, if any.
};
// Writes FILE, FILE.ca and FILE.token, or none of them.
void run_keygen(const KeygenOptions& options);

// These two return once every live peer knows.
void run_token_create(const CommonOptions& options, const std::string& name, Clearance role);
void run_token_revoke(const CommonOptions& options, const std::string& name);
void run_token_list(const CommonOptions& options);

}  // namespace gyre::cli
