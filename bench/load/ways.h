// The ways in. Each carries out a whole run.
#pragma once

#include <functional>

#include "bench/load/run.h"
#include "tests/process/harness.h"

namespace gyre::test::load {

// The callers share one client, as they would in a program.
void through_client(Run& run);
// A whole process for each request, one after another.
void through_cli(Run& run);
void through_valkey_cli(Run& run);
void through_redis(Run& run);
void through_http(Run& run);
// Writes the records to the order's path, as `gyre export` would.
void into_file(Run& run);

struct Protocol {
  // Appends a round's requests, and returns how many replies they get.
  size_t (*ask)(Run& run, const Round& round, std::string& out);
  // Checks the round's Nth reply and removes it from the input, or returns false if it is not all there.
  bool (*take)(Run& run, const Round& round, size_t number, std::string_view& input);
};
// Each caller has a connection of its own, and they are dealt to the ports in turn.
void over_sockets(Run& run, const Protocol& protocol);

// The words of the Redis command.
void spell_for_redis(Run& run, const Step& step,
                     const std::function<void(std::span<const std::string_view>)>& use);

}  // namespace gyre::test::load
