#include "tests/sim/script.h"

#include <stdexcept>

#include <fmt/format.h>

namespace gyre::sim {
namespace {

std::string value_or_error(const Reply& reply) {
  return reply.outcome == Outcome::done ? std::get<Entry>(reply.result).value : "[" + reply.error + "]";
}

}  // namespace

void for_some_seeds(const std::function<void(Cluster&)>& body) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed);
    body(cluster);
  }
}

Outcome put(Cluster& cluster, Machine& via, const std::string& key, const std::string& value,
            Consistency consistency) {
  return cluster.call(via, {.action = Put{key, value}, .consistency = consistency}).outcome;
}

std::string get(Cluster& cluster, Machine& via, const std::string& key, Consistency consistency) {
  return value_or_error(cluster.call(via, {.action = Get{key}, .consistency = consistency}));
}

std::string own_copy(Cluster& cluster, Machine& machine, const std::string& key) {
  return value_or_error(cluster.call(machine, {Get{key, true}}));
}

Status status(Cluster& cluster, Machine& via) {
  return std::get<Status>(cluster.call(via, {Inspect{}}).result);
}

std::string notes(Cluster& cluster, Machine& via) {
  return fmt::format("{}", fmt::join(status(cluster, via).notes, " "));
}

std::string key_on(Cluster& cluster, const std::vector<PeerId>& peers, PeerId but_not) {
  const Placement placement(*cluster.state());
  for (int number = 0; number < 10'000; ++number) {
    std::string key = fmt::format("chosen-{}", number);
    const Replicas& span = placement.replicas_at(stored_key(TableId::standard, key));
    if (std::ranges::all_of(peers, [&](PeerId peer) { return span.held_by(peer); }) && !span.held_by(but_not))
      return key;
  }
  throw std::logic_error("no key has those replicas");
}

Peers replicas_of(Cluster& cluster, const std::string& key) {
  return Placement(*cluster.state()).replicas_at(stored_key(TableId::standard, key)).current.peers;
}

uint64_t stored_entries(Cluster& cluster) {
  uint64_t entries = 0;
  for (const Machine* machine : cluster.running())
    entries += machine->context().store.digest(shared_keys()).entries;
  return entries;
}

void isolate(Cluster& cluster, const Machine& machine) {
  for (const Address& other : cluster.addresses()) {
    cluster.network.cut(machine.address(), other);
    cluster.network.cut(other, machine.address());
  }
}

Machine& machine_of(Cluster& cluster, PeerId id) {
  for (Machine* machine : cluster.running()) {
    if (machine->id() == id) return *machine;
  }
  throw std::logic_error("no running machine has that id");
}

void conclude(Workload& workload) {
  CHECK(workload.succeeded() > 0);
  CHECK(workload.conclude().value_or("") == "");
}

}  // namespace gyre::sim
