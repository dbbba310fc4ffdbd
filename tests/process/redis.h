// Many keys at once, over the Redis protocol. Each key's value follows from the key.
#pragma once

#include <cstddef>
#include <string>

#include "tests/process/harness.h"

namespace gyre::test {

std::string redis_command(const Words& words);

Words numbered_keys(size_t count);
std::string value_for(const std::string& key);

void store_all(const Peer& through, const Words& keys);
void check_all(const Peer& through, const Words& keys);

}  // namespace gyre::test
