// How costs follow the number of peers: the real core in the simulator, and then real peers.
//
//     SCALE_PEERS="10 100 1000"    the sizes to simulate
//     SCALE_REAL_PEERS=30
//
// The simulated peers have the default settings. They start from a ring that was planned as for joins of 32
// at a time, and go through no joins to get there. Their network takes up to 1 ms and has no limit on its
// bandwidth, so the bytes of the busiest peer stand beside each time.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <ranges>
#include <sstream>
#include <thread>

#include "bench/measure.h"
#include "node/cluster/agenda.h"
#include "ring/planner.h"
#include "tests/process/redis.h"
#include "tests/sim/tap.h"

namespace gyre::test {
namespace {

constexpr size_t kRecordsForEachPeer = 20;
constexpr Duration kIdleFor = 10s;
constexpr int kFurtherJoins = 20;

std::vector<size_t> peer_counts(const char* variable, const char* otherwise) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  std::istringstream words(given != nullptr ? given : otherwise);
  return {std::istream_iterator<size_t>(words), std::istream_iterator<size_t>()};
}

// Each step measures one thing, and leaves the cluster at rest for the next.
class ScaleTrial {
 public:
  explicit ScaleTrial(size_t peers) : peers_(peers) {
    cluster_.blueprint.tokens_per_weight = PeerConfig().tokens_per_weight;
    cluster_.blueprint.settings = {};
    cluster_.form_at_once(peers);
    size_t stored = 0;
    for (size_t number = 0; number < kRecordsForEachPeer * peers; ++number) {
      cluster_[number % peers].submit(
          {Put{fmt::format("key-{}", number), std::string(100, 'v')}},
          [&](Reply&& reply) { stored += reply.outcome == Outcome::done ? 1 : 0; });
    }
    REQUIRE(cluster_.poll([&] { return stored == kRecordsForEachPeer * peers; }, 10s));
    cluster_.scheduler.run_for(3s);
  }

  void idle() {
    const sim::Tap tap(cluster_);
    cluster_.scheduler.run_for(kIdleFor);
    const double peer_seconds = seconds(kIdleFor) * static_cast<double>(peers_);
    fmt::print("  An idle peer sends {:.0f} bytes in {:.1f} frames a second\n",
               static_cast<double>(tap.bytes) / peer_seconds, static_cast<double>(tap.frames) / peer_seconds);
  }

  void requests() {
    for (const bool near : {true, false}) {
      const auto [put, get] = sim::cost_of_requests(cluster_, near);
      fmt::print("  Through a {}, a put takes {} messages and a get {}\n",
                 near ? "replica" : "peer with no copy", put, get);
    }
  }

  void new_table(const std::string& name, const CreateTable& create) {
    time("A new " + name + " table is known to all", [&] {
      REQUIRE(cluster_.call(cluster_[0], {.action = create, .table = name}).outcome == Outcome::done);
      await_all([&](const sim::Machine& each) { return each.state()->table_named(name) != nullptr; });
    });
    cluster_.scheduler.run_for(3s);
  }

  void join() {
    const sim::Machine& steward = *std::ranges::min_element(cluster_.machines, {}, &sim::Machine::id);
    const Epoch before = steward.state()->epoch;
    time("A join is over, with all strays dropped,", [&] {
      cluster_.add({cluster_[0].address()});
      REQUIRE(cluster_.scheduler.run_until([&] { return steward.state()->epoch > before; }, 10s));
      plan_join(steward.context());
      follow_epochs(before);
    });
    plan_further_joins();
  }

  void death() {
    const PeerId victim = cluster_[1].id();
    time("A silent death is known to all", [&] {
      cluster_[1].kill(true);
      await_all([&](const sim::Machine& each) { return each.context().gossip.dead(victim); });
    });
  }

 private:
  void time(const std::string& what, const std::function<void()>& run) {
    const sim::Tap tap(cluster_);
    const Instant began = cluster_.scheduler.now();
    run();
    fmt::print("  {} after {:.2f} s. Meanwhile a peer sent {} KB, and the busiest {} KB\n", what,
               seconds(cluster_.scheduler.now() - began), tap.bytes / peers_ / 1000,
               tap.most_bytes_from_one / 1000);
  }

  void await_all(const std::function<bool(const sim::Machine&)>& knows) {
    const auto is_done = [&](const sim::Machine& each) { return !each.up() || knows(each); };
    REQUIRE(cluster_.poll([&] { return std::ranges::all_of(cluster_.machines, is_done); }, 1min));
  }

  // All that the proposer does on its thread, from the admission to having the move in force.
  static void plan_join(const Context& context) {
    const Stopwatch watch;
    Agenda agenda(context);
    agenda.epoch_changed();
    ClusterState next = agenda.next_state().value();
    ++next.epoch;
    const std::string changes = encode_changes(context.view.state(), next);
    const Placement placement(*decode_changes(context.view.state(), changes));
    fmt::print(
        "  Planning a join takes {:.3f} s of real time. It has {} bytes and moves {:.2f}% of the keys\n",
        watch.seconds(), changes.size(), 100 * placement.share_where(&Replicas::moving));
  }

  // Now and then one has to slide tokens all round the ring.
  void plan_further_joins() {
    Ring ring = cluster_.state()->layout.ring;
    double slowest = 0;
    for (int join = 0; join < kFurtherJoins; ++join) {
      std::vector<Holder> holders = ring.holders;
      holders.push_back({PeerId{cluster_.random.next()}});
      const Stopwatch watch;
      ring = plan_ring(ring, std::move(holders), ring.replicas);
      slowest = std::max(slowest, watch.seconds());
    }
    fmt::print("  The slowest ring of {} more joins takes {:.3f} s of real time\n", kFurtherJoins, slowest);
  }

  void follow_epochs(Epoch known_to_all) {
    std::map<Epoch, Instant> first_known;
    Duration slowest{};
    const auto epoch_of = [](const sim::Machine& each) { return each.context().view.epoch(); };
    const auto is_over = [&] {
      const Instant now = cluster_.scheduler.now();
      const auto [oldest, newest] = std::ranges::minmax(cluster_.machines | std::views::transform(epoch_of));
      for (Epoch epoch = known_to_all + 1; epoch <= newest; ++epoch) first_known.try_emplace(epoch, now);
      while (known_to_all < oldest) slowest = std::max(slowest, now - first_known.at(++known_to_all));
      return oldest == newest && cluster_.settle(0s);
    };
    REQUIRE(cluster_.poll(is_over, 1min));
    fmt::print("  Each of its {} epochs is known to all within {:.2f} s of the first\n", first_known.size(),
               seconds(slowest + kTickInterval));
  }

  size_t peers_;
  sim::Cluster cluster_{1};
};

struct ProcessUse {
  double cpu_seconds = 0;  // Of all its threads.
  double megabytes = 0;
};

ProcessUse use_of(const Peer& peer) {
  const std::filesystem::path process = fmt::format("/proc/{}", peer.job().child.pid());
  ProcessUse use;
  for (const auto& thread : std::filesystem::directory_iterator(process / "task")) {
    double nanoseconds = 0;
    std::ifstream(thread.path() / "schedstat") >> nanoseconds;
    use.cpu_seconds += nanoseconds / 1e9;
  }
  double pages = 0;
  std::ifstream(process / "statm") >> pages >> pages;
  use.megabytes = pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
  return use;
}

void report_idle_use(const std::vector<Peer*>& peers) {
  const auto cpu_seconds = [&] {
    double sum = 0;
    for (const Peer* peer : peers) sum += use_of(*peer).cpu_seconds;
    return sum;
  };
  std::this_thread::sleep_for(5s);
  const Stopwatch watch;
  const double before = cpu_seconds();
  std::this_thread::sleep_for(kIdleFor);
  const double cores = (cpu_seconds() - before) / watch.seconds();
  double megabytes = 0;
  for (const Peer* peer : peers) megabytes = std::max(megabytes, use_of(*peer).megabytes);
  fmt::print("  An idle peer uses {:.2f}% of a core, and the largest has {:.0f} MB resident\n",
             100 * cores / static_cast<double>(peers.size()), megabytes);
}

TEST_SUITE_BEGIN("scale");

TEST_CASE("simulated peers") {
  for (const size_t peers : peer_counts("SCALE_PEERS", "10 100 1000")) {
    fmt::print("{} simulated peers\n", peers);
    ScaleTrial trial(peers);
    trial.idle();
    trial.requests();
    trial.new_table("hashed", {});
    CreateTable ranges{.partitioning = Partitioning::range};
    for (size_t range = 1; range < std::min(peers, kMaxSplitPoints); ++range)
      ranges.split_at.push_back(fmt::format("{:04}", range));
    trial.new_table("range", ranges);
    trial.join();
    trial.death();
  }
}

TEST_CASE("real peers") {
  const size_t peers = peer_counts("SCALE_REAL_PEERS", "30").at(0);
  const Words keys = numbered_keys(100'000);
  const Words flags{"--evict-after", "3s"};
  const auto time = [](std::string_view what, const std::function<void()>& run) {
    const Stopwatch watch;
    run();
    fmt::print("  {} in {:.1f} s\n", what, watch.seconds());
  };
  fmt::print("{} real peers\n", peers);
  Cluster cluster(0);
  for (size_t reserved = 0; reserved < peers; ++reserved) cluster.reserve();
  time("They start with one --join list, and settle", [&] { cluster.found(flags); });
  time(fmt::format("They store {} keys", keys.size()), [&] { store_all(cluster[0], keys); });
  report_idle_use(cluster.running());
  time("One is killed, evicted after 3 s, and its copies are made anew", [&] {
    cluster[1].kill();
    cluster.settle_with(3 * keys.size());
  });
  time("One more joins and takes its share", [&] {
    cluster.add(flags);
    cluster.settle_with(3 * keys.size());
  });
  time("Every key is read back through it", [&] { check_all(*cluster.running().back(), keys); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test
