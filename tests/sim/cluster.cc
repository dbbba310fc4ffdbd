#include "tests/sim/cluster.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/assert.h"
#include "base/text.h"
#include "node/cluster/wishes.h"
#include "ring/planner.h"
#include "wire/peer_codec.h"

namespace gyre::sim {
namespace {

Address address_of(size_t index) { return fmt::format("sim:{}", index + 1); }

}  // namespace

Cluster::Cluster(uint64_t seed) : random(seed) {
  blueprint.tokens_per_weight = 8;
  blueprint.settings.evict_after = 1h;
  // Small enough that checkpoints run all the time.
  blueprint.limits = {.queue_bytes = kMiB,
                      .buffer_bytes = 32 * kKiB,
                      .log_bytes = 16 * kKiB,
                      .slice_records = 16,
                      .piece_bytes = 128};
}

Machine& Cluster::add(std::vector<Address> join) {
  PeerConfig config = blueprint;
  config.address = address_of(machines.size());
  config.join = std::move(join);
  Machine& machine = machines.emplace_back(*this, std::move(config));
  machine.start();
  return machine;
}

void Cluster::form(size_t peers) {
  std::vector<Address> everyone(peers);
  std::ranges::generate(everyone, [index = machines.size()]() mutable { return address_of(index++); });
  for (size_t started = 0; started < peers; ++started) {
    add(everyone);
    scheduler.run_for(random.between(0ms, 30ms));
  }
  GYRE_ASSERT(settle());
}

void Cluster::form_at_once(size_t peers) {
  auto state = std::make_shared<ClusterState>(
      ClusterState{.cluster = ClusterId{random.next()},
                   .epoch = 1,
                   .settings = blueprint.settings,
                   .layout = {.ring = {.tokens_per_weight = blueprint.tokens_per_weight}, .since = 1},
                   .protocol = blueprint.versions.newest});
  std::vector<Holder> holders;
  while (holders.size() < peers) {
    const Machine& machine = add({"nowhere:1"});
    state->members.push_back({.id = machine.id(), .address = machine.address(), .role = Role::member});
    holders.push_back({machine.id()});
    if (holders.size() % kJoinersAtOnce == 1 || holders.size() == peers)
      state->layout.ring = plan_ring(state->layout.ring, holders, state->settings.replicas);
  }
  std::ranges::sort(state->members, {}, &Member::id);

  Envelope news{.cluster = state->cluster, .epoch = state->epoch};
  news.messages.emplace_back(News{state});
  const auto frame = std::make_shared<std::string>();
  encode_envelope(news, *frame);
  for (Machine& machine : machines) machine.receive("nowhere:1", frame);
  const auto has_met_all = [&](const Machine& machine) {
    return std::ranges::all_of(state->members, [&](const Member& member) {
      return member.id == machine.id() || machine.context().gossip.health(member.id)->answered != 0;
    });
  };
  GYRE_ASSERT(settle() && poll([&] { return std::ranges::all_of(machines, has_met_all); }, 1min));
}

std::vector<Machine*> Cluster::running() {
  std::vector<Machine*> running;
  for (Machine& machine : machines) {
    if (machine.up()) running.push_back(&machine);
  }
  return running;
}

std::vector<Address> Cluster::addresses() {
  std::vector<Address> addresses;
  for (const Machine& machine : machines) {
    if (!machine.has_left()) addresses.push_back(machine.address());
  }
  return addresses;
}

SharedState Cluster::state() {
  SharedState newest;
  for (const Machine& machine : machines) {
    const SharedState state = machine.state();
    if (state && (!newest || state->supersedes(*newest))) newest = state;
  }
  return newest;
}

bool Cluster::poll(const std::function<bool()>& done, Duration limit) {
  for (const Instant end = scheduler.now() + limit; !done(); scheduler.run_for(kTickInterval)) {
    if (scheduler.now() >= end) return false;
  }
  return true;
}

Reply Cluster::call(Machine& via, Request request) {
  std::optional<Reply> answer;
  const Duration limit = request.timeout + 1s;
  via.submit(std::move(request), [&](Reply&& reply) { answer = std::move(reply); });
  GYRE_ASSERT(scheduler.run_until([&] { return answer.has_value(); }, limit));
  return std::move(*answer);
}

bool Cluster::settled() {
  const SharedState newest = state();
  if (!newest || newest->move || newest->directory != newest->layout.directory ||
      newest->layout.ring.replicas != newest->settings.replicas ||
      !std::ranges::all_of(newest->members, [](const Member& member) {
        return member.role == Role::member || member.role == Role::router;
      })) {
    return false;
  }
  const std::vector<Machine*> all = running();
  const auto is_done = [&](const Machine* machine) {
    const Report& report = machine->context().gossip.health(machine->id())->report;
    return newest->find(machine->id()) != nullptr && report.epoch == newest->epoch && !report.has_strays;
  };
  return std::ranges::all_of(all, is_done) &&
         std::ranges::all_of(all, [&](const Machine* machine) { return *machine->state() == *newest; });
}

bool Cluster::settle(Duration limit) {
  return poll([this] { return settled(); }, limit);
}

void Cluster::heal() {
  network.heal();
  for (Machine& machine : machines) {
    machine.longest_sync = 2ms;
    machine.clock_error = {};
    machine.platter.full = false;
    machine.resume();
    machine.config.join = addresses();
    if (!machine.has_left()) machine.start();
  }
}

std::optional<std::string> Cluster::disagreement() {
  std::map<std::string, std::map<PeerId, Stamp>> copies;
  for (const Machine* machine : running()) {
    Store& store = machine->context().store;
    Digest sum;
    store.scan(shared_keys(), [&](RecordView record) {
      copies[std::string(record.key())][machine->id()] = record.stamp();
      sum += Digest::of(record);
      return true;
    });
    if (sum != store.total())
      return fmt::format("the digests of {} do not match its records", machine->address());
    if (store.synced() != store.written())
      return fmt::format("{} still has writes queued", machine->address());
  }

  const Placement placement(*state());
  for (const auto& [key, stamps] : copies) {
    if (state()->find(table_at(key)) == nullptr) return "a dropped table still has records";
    const Peers& replicas = placement.replicas_at(key).current.peers;
    const auto is_right = [&, newest = stamps.begin()->second](const auto& copy) {
      return contains(replicas, copy.first) && copy.second == newest;
    };
    if (stamps.size() != replicas.size() || !std::ranges::all_of(stamps, is_right)) {
      return fmt::format("the {} copies of '{}' differ or are misplaced", stamps.size(),
                         printable(user_key(key)));
    }
  }
  return std::nullopt;
}

std::optional<std::string> Cluster::leftovers() {
  for (const Machine* machine : running()) {
    if (machine->has_hints()) return machine->address() + " still has hints";
    if (machine->context().store.digest(shared_keys()).remains() > 0)
      return machine->address() + " still has tombstones";
  }
  return state()->purge.running ? std::optional<std::string>("a purge is still running") : std::nullopt;
}

void Cluster::narrate(std::string_view line) const {
  if (verbose) fmt::print("{:10.6f} {}\n", seconds(scheduler.now().time_since_epoch() - 1h), line);
}

}  // namespace gyre::sim
