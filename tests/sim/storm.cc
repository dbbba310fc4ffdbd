#include "tests/sim/storm.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "tests/sim/catalog.h"
#include "tests/sim/cluster.h"
#include "tests/sim/operator.h"
#include "tests/sim/workload.h"

namespace gyre::sim {
namespace {

constexpr size_t kLeastOperations = 1000;
constexpr size_t kLeastFaults = 5;
constexpr size_t kMostMachines = 8;
constexpr Duration kShortestStorm = 8s;
constexpr Duration kLongestStorm = 10min;

class Storm {
 public:
  Storm(uint64_t seed, bool verbose) : cluster_(seed) { cluster_.verbose = verbose; }

  Verdict run() {
    shape();
    const auto some_partitioning = [this] {
      return random_.chance(0.75) ? Partitioning::range : Partitioning::hash;
    };
    if (random_.chance(0.5)) operator_.emplace(cluster_);
    Workload workload(cluster_, random_.chance(0.1) ? 600 : 60,
                      operator_ ? std::optional(some_partitioning()) : std::nullopt);
    workload.fill();
    if (random_.chance(0.5))
      catalog_.emplace(cluster_, 24, operator_ ? some_partitioning() : Partitioning::hash);
    workload.start(4 + random_.below(5));
    if (catalog_) catalog_->start(3);

    const Instant began = cluster_.scheduler.now();
    Layout layout = cluster_.state()->layout;
    std::set<Epoch> horizons{0};
    while (verdict_.operations < kLeastOperations || verdict_.faults < kLeastFaults || verdict_.moves == 0 ||
           cluster_.scheduler.now() < began + kShortestStorm) {
      if (cluster_.scheduler.now() > began + kLongestStorm) return {"the cluster made no progress"};
      if (catalog_ && random_.chance(0.3)) change_indexes();
      if (operator_ && random_.chance(2 * changes_)) operator_->rearrange();
      if (operator_) operator_->attend();
      random_.chance(changes_) ? change() : strike();
      cluster_.poll([this] { return !states_agree(); },
                    random_.between(0ms, random_.chance(0.3) ? 50ms : calm_));
      if (verdict_.failure) return verdict_;
      verdict_.operations = workload.succeeded();
      for (const auto& [epoch, state] : chosen_) horizons.insert(state->purge.horizon);
      if (const SharedState state = cluster_.state(); state && state->layout.since != layout.since)
        count_changes(std::exchange(layout, state->layout), state->layout);
    }
    over_ = true;
    verdict_.purges = horizons.size() - 1;
    if (catalog_) catalog_->stop();
    if (operator_) {
      workload.stop();
      cluster_.heal();
      verdict_.failure = operator_->restore_automatic();
    }
    if (!verdict_.failure) verdict_.failure = workload.conclude();
    if (catalog_ && !verdict_.failure) verdict_.failure = catalog_->conclude();
    verdict_.indexed_answers = catalog_ ? catalog_->indexed_answers() : 0;
    verdict_.fingerprint = cluster_.network.fingerprint();
    return verdict_;
  }

 private:
  void count_changes(const Layout& before, const Layout& after) {
    verdict_.moves += before.ring != after.ring ? 1 : 0;
    verdict_.pins += before.directory.pins != after.directory.pins ? 1 : 0;
    verdict_.spreads += before.directory.spreads != after.directory.spreads ? 1 : 0;
    if (before.directory != after.directory) return;
    verdict_.splits += before.tracts.size() < after.tracts.size() ? 1 : 0;
    verdict_.merges += before.tracts.size() > after.tracts.size() ? 1 : 0;
  }

  void shape() {
    static constexpr std::array kReplicas{3U, 3U, 3U, 3U, 3U, 3U, 1U, 2U, 4U, 5U};
    PeerConfig& config = cluster_.blueprint;
    config.tokens_per_weight = 2 + static_cast<uint32_t>(random_.below(7));
    config.settings.replicas = random_.pick(kReplicas);
    config.settings.evict_after = random_.between(1s, 4s);
    if (random_.chance(0.5)) config.settings.transfer_bytes_per_second = 5000 + random_.below(50'000);
    if (random_.chance(0.2)) config.limits.queue_bytes = 4 * kKiB;
    config.settings.range_bytes = 1000 + random_.below(2000);
    config.purge_rest = random_.between(0ms, 300ms);
    // A purge needs every member and no move, so some storms are milder.
    changes_ = random_.chance(0.5) ? 0.3 : 0.1;
    calm_ = random_.chance(0.5) ? 1200ms : 3s;
    zones_ = random_.chance(0.3) ? 2 + random_.below(3) : 1;
    cluster_.form(3 + random_.below(4));
  }

  // Paxos must never choose two states for one epoch.
  bool states_agree() {
    for (const Machine& machine : cluster_.machines) {
      const SharedState state = machine.state();
      if (!state) continue;
      SharedState& chosen = chosen_.try_emplace(state->epoch, state).first->second;
      if (chosen != state && *chosen != *state)
        verdict_.failure = fmt::format("epoch {} has two states", state->epoch);
    }
    return !verdict_.failure;
  }

  Machine& victim() {
    std::vector<Machine*> present;
    for (Machine& machine : cluster_.machines) {
      if (!machine.has_left()) present.push_back(&machine);
    }
    return *random_.pick(present);
  }

  // Faults are mostly brief, and sometimes long enough for an eviction.
  void for_a_while(std::function<void()> undo) {
    cluster_.scheduler.after(random_.between(10ms, random_.chance(0.25) ? 7s : 1500ms),
                             [this, undo = std::move(undo)] {
                               if (!over_) undo();
                             });
  }

  void strike() {
    static constexpr std::array kFaults{&Storm::crash,          &Storm::crash,      &Storm::crash_all,
                                        &Storm::pause,          &Storm::cut_links,  &Storm::cut_links,
                                        &Storm::split,          &Storm::deafen,     &Storm::bad_weather,
                                        &Storm::bad_weather,    &Storm::jump_clock, &Storm::slow_disk,
                                        &Storm::slow_all_disks, &Storm::fill_disk,  &Storm::wipe};
    ++verdict_.faults;
    (this->*random_.pick(kFaults))(victim());
  }

  void tell(std::string_view what, const Machine& machine) const {
    cluster_.narrate(fmt::format("== {} {}", what, machine.address()));
  }

  void restart(Machine& machine) {
    if (machine.up() || machine.has_left()) return;
    tell("restart", machine);
    machine.start();
  }

  void crash(Machine& machine) {
    tell("crash", machine);
    machine.kill(random_.chance(0.3));
    for_a_while([this, &machine] { restart(machine); });
  }

  void crash_all(Machine&) {
    cluster_.narrate("== power cut");
    for (Machine* machine : cluster_.running()) {
      machine->kill(true);
      cluster_.scheduler.after(random_.between(0ms, 300ms), [this, machine] { restart(*machine); });
    }
  }

  void pause(Machine& machine) {
    if (!machine.up()) return;
    tell("pause", machine);
    machine.pause();
    for_a_while([&machine] { machine.resume(); });
  }

  void cut_links(Machine& machine) {
    tell("cut some links, one way, of", machine);
    for (const Address& other : cluster_.addresses()) {
      if (random_.chance(0.4)) cluster_.network.cut(machine.address(), other);
      if (random_.chance(0.4)) cluster_.network.cut(other, machine.address());
    }
    for_a_while([this] { cluster_.network.heal(); });
  }

  void split(Machine&) {
    cluster_.narrate("== split the network");
    std::vector<Address> sides = cluster_.addresses();
    random_.shuffle(sides);
    const size_t border = random_.below(sides.size());
    for (size_t left = 0; left < border; ++left) {
      for (size_t right = border; right < sides.size(); ++right) {
        cluster_.network.cut(sides[left], sides[right]);
        cluster_.network.cut(sides[right], sides[left]);
      }
    }
    for_a_while([this] { cluster_.network.heal(); });
  }

  // It goes on coordinating with a ring that grows old.
  void deafen(Machine& machine) {
    tell("keep all news from", machine);
    cluster_.network.drops = [&machine](const Packet& packet) {
      return packet.to == machine.address() && packet.lane == Lane::control &&
             carries<News, Amendment>(packet);
    };
    for_a_while([this] { cluster_.network.drops = nullptr; });
    change();
  }

  void bad_weather(Machine&) {
    cluster_.narrate("== lose, repeat and delay frames");
    const auto up_to = [this](uint64_t percent) {
      return static_cast<double>(random_.below(percent + 1)) / 100;
    };
    cluster_.network.weather = {up_to(25), up_to(30), up_to(40),
                                random_.between(5ms, random_.chance(0.5) ? 50ms : 2s)};
    for_a_while([this] { cluster_.network.weather = {}; });
  }

  void jump_clock(Machine& machine) {
    tell("jump the clock of", machine);
    const Duration most = random_.chance(0.2) ? Duration(std::chrono::years(10)) : 1min;
    machine.clock_error = random_.between(-most, most);
  }

  void slow_disk(Machine& machine) {
    tell("slow the disk of", machine);
    machine.longest_sync = random_.between(10ms, 400ms);
    for_a_while([&machine] { machine.longest_sync = 2ms; });
  }

  // A write is then on just one of its replicas for long enough to be read there.
  void slow_all_disks(Machine&) {
    for (Machine* machine : cluster_.running()) slow_disk(*machine);
  }

  void fill_disk(Machine& machine) {
    tell("fill the disk of", machine);
    machine.platter.full = true;
    for_a_while([&machine] { machine.platter.full = false; });
  }

  // Only where the loss of one copy for good is survivable: with three or more, and nobody else on the way
  // out.
  void wipe(Machine& machine) {
    const SharedState state = cluster_.state();
    if (!machine.up() || rebuilding() || cluster_.scheduler.now() < orders_end_ || !cluster_.settle(0s) ||
        state->layout.ring.replicas < 3 || state->layout.ring.holders.size() < 3) {
      return crash(machine);
    }
    tell("wipe", machine);
    wiped_ = machine.id();
    machine.wipe();
    machine.config.join = cluster_.addresses();
    for_a_while([this, &machine] { restart(machine); });
  }

  bool rebuilding() {
    const SharedState state = cluster_.state();
    return wiped_ != PeerId::none && (!state || state->find(wiped_) != nullptr);
  }

  void change() {
    if (rebuilding()) return;
    const size_t machines = cluster_.addresses().size();
    const uint64_t percent = random_.below(100);
    Machine& via = victim();
    if (percent < 5) {
      order(via, Configure{.replicas = 2 + static_cast<uint32_t>(random_.below(3))},
            "change the replicas through");
    } else if (machines <= 3 || (machines < kMostMachines && percent < 55)) {
      cluster_.blueprint.router = machines > 3 && random_.chance(0.15);
      cluster_.blueprint.weight = random_.chance(0.2) ? 2 : 1;
      cluster_.blueprint.zone = fmt::format("zone-{}", random_.below(zones_));
      tell("add", cluster_.add(cluster_.addresses()));
    } else if (percent < 80 || !via.state()) {
      order(via, Leave{}, "leave");
    } else {
      const Member& member = random_.pick(via.state()->members);
      order(via, Remove{{member.id}}, fmt::format("remove {} through", member.address));
    }
  }

  void change_indexes() {
    static const std::array<CreateIndex, 4> kIndexes{{{"local", "colour"},
                                                      {"global", "colour", true},
                                                      {"serial", "serial"},
                                                      {"ranged", "colour", true, Partitioning::range}}};
    const CreateIndex& index = random_.pick(kIndexes);
    const bool drops = random_.chance(0.1);
    cluster_.narrate(fmt::format("== {} the index {}", drops ? "drop" : "create", index.name));
    catalog_->order(drops ? Action(DropIndex{index.name}) : index);
  }

  void order(Machine& via, Action action, std::string_view what) {
    tell(what, via);
    orders_end_ = cluster_.scheduler.now() + 2 * kDefaultTimeout;
    via.submit({std::move(action)}, [](Reply&&) {});
  }

  Cluster cluster_;
  Random& random_ = cluster_.random;
  std::optional<Catalog> catalog_;
  std::optional<Operator> operator_;
  uint64_t zones_ = 1;
  double changes_ = 0;  // As a part of all events.
  Duration calm_{};
  Instant orders_end_{};
  PeerId wiped_ = PeerId::none;
  std::map<Epoch, SharedState> chosen_;
  Verdict verdict_;
  bool over_ = false;
};

}  // namespace

Verdict run_storm(uint64_t seed, bool verbose) { return Storm(seed, verbose).run(); }

}  // namespace gyre::sim
