// Tables with every feature that a backup or a data directory must keep, and a way to compare clusters.
#pragma once

#include <string>

#include "client/client.h"
#include "tests/process/harness.h"

namespace gyre::test {

inline constexpr WallTime kYear2100{4'102'444'800'000'001us};

// Sends it straight to the peer, and requires success.
Reply ask(const Peer& peer, Request request);

void make_sample_tables(const Peer& peer);
void make_sample_indexes(const Peer& peer);
// Each `batch` has keys of its own, and the word in its values.
void write_samples(const Peer& peer, const std::string& batch);

// A line for each table, index, spread and value, sorted, and with nothing that depends on the cluster. An
// index's line has what a query finds through it. Fixtures hold these lines, so their form must not change.
std::string contents_of(const Peer& peer);

}  // namespace gyre::test
