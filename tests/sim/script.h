// Shorthand for tests that read as scripts.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include "tests/sim/cluster.h"
#include "tests/sim/workload.h"

namespace gyre::sim {

// Runs the body on a new `cluster` for each of a few seeds.
void for_some_seeds(const std::function<void(Cluster&)>& body);

Outcome put(Cluster& cluster, Machine& via, const std::string& key, const std::string& value,
            Consistency consistency = Consistency::quorum);
// The value, or the error in brackets.
std::string get(Cluster& cluster, Machine& via, const std::string& key,
                Consistency consistency = Consistency::quorum);
std::string own_copy(Cluster& cluster, Machine& machine, const std::string& key);
Status status(Cluster& cluster, Machine& via);
std::string notes(Cluster& cluster, Machine& via);

// A key whose replicas include all of these, and none of `but_not`.
std::string key_on(Cluster& cluster, const std::vector<PeerId>& peers, PeerId but_not = PeerId::none);
Peers replicas_of(Cluster& cluster, const std::string& key);
uint64_t stored_entries(Cluster& cluster);
void isolate(Cluster& cluster, const Machine& machine);
Machine& machine_of(Cluster& cluster, PeerId id);
// Fails the test unless the cluster heals and the workload's histories are linearizable.
void conclude(Workload& workload);

inline bool has(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

}  // namespace gyre::sim
