// The commands that touch no data: what clients send to introduce themselves, and to learn what they have
// reached.
#pragma once

#include <string>

#include "node/doors/dialect.h"
#include "node/doors/redis/commands.h"

namespace gyre::redis {

// What a connection remembers of its client.
struct Caller {
  Protocol protocol = Protocol::resp2;
  std::string name;
};

// Whether a client may send it before it has shown a token.
bool needs_no_token(const Command& command);
void deny(const Denial& denial, Writer to);

// The reply to a command whose kind is `remark` or `setting`.
std::string courtesy(const Command& command, Arguments arguments, const Dialect::Setting& setting,
                     Caller& caller);

}  // namespace gyre::redis
