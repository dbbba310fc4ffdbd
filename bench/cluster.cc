// Times real peers as they start, die and join. Each case prints its figures; `--test-case` picks one.
#include <algorithm>
#include <csignal>
#include <fstream>
#include <list>
#include <thread>

#include "base/random.h"
#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/redis.h"

namespace gyre::test::cluster {
namespace {

TEST_SUITE_BEGIN("cluster");

constexpr int kTrials = 5;

double resident_megabytes(const Peer& peer) {
  uint64_t pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", peer.job().child.pid())) >> pages >> pages;
  return static_cast<double>(pages) * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

double seconds_to_serve(Peer& peer, const Words& flags = {}) {
  const Stopwatch watch;
  peer.start(flags);
  Client client({peer.address()});
  spin_until([&] { return client.send({Put{"key", "value"}}).outcome == Outcome::done; });
  return watch.seconds();
}

TEST_CASE("start") {
  double founding = 0;
  double joining = 0;
  double restarting = 0;
  double megabytes = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Cluster cluster(0);
    founding = std::max(founding, seconds_to_serve(cluster.reserve()));
    while (cluster.running().size() < 5) {
      joining = std::max(joining, seconds_to_serve(cluster.reserve(), {"--join", cluster[0].address()}));
      cluster.settle();
    }
    cluster[1].kill();
    restarting = std::max(restarting, seconds_to_serve(cluster[1]));
    std::this_thread::sleep_for(3s);
    for (const Peer* peer : cluster.running()) megabytes = std::max(megabytes, resident_megabytes(*peer));
  }
  fmt::print(
      "From exec to the first put, at worst: {:.3f} s founding, {:.3f} s joining, {:.3f} s restarting\n",
      founding, joining, restarting);
  fmt::print("Resident memory of an idle peer, at most: {:.1f} MB\n", megabytes);
}

// By their logs, since asking for a status would make them probe.
TEST_CASE("death") {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    double slowest = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Cluster cluster(5);
      const std::vector<Peer*> peers = cluster.running();
      const Stopwatch watch;
      cluster[0].job().child.signal(signal);
      const auto knows = [&](const Peer* peer) {
        return mentions(peer->log(), cluster[0].address() + " is dead");
      };
      spin_until([&] { return std::all_of(peers.begin() + 1, peers.end(), knows); });
      slowest = std::max(slowest, watch.seconds());
    }
    fmt::print("All four others know of a {}, at worst: {:.2f} s\n",
               signal == SIGKILL ? "kill" : "silent stop", slowest);
  }
}

// Sixteen clients put and get through the first four peers while `event` runs.
void under_load(const char* title, const std::function<void(Cluster&)>& event) {
  struct Tally {
    uint64_t requests = 0;
    uint64_t failed = 0;
    uint64_t forwarded_to_the_dying = 0;
    double slowest = 0;
  };
  Cluster cluster(5, {"--evict-after", "3s"});
  const Words keys = numbered_keys(200'000);
  store_all(cluster[0], keys);

  std::vector<Tally> tallies(16);
  {
    std::list<std::jthread> clients;
    for (size_t index = 0; index < tallies.size(); ++index) {
      clients.emplace_back([&, index, via = cluster[index % 4].address(),
                            dying = cluster[4].address()](const std::stop_token& stop) {
        Client client({via});
        Random random(index);
        for (Tally& tally = tallies[index]; !stop.stop_requested(); ++tally.requests) {
          const std::string& key = random.pick(keys);
          const Stopwatch watch;
          const Reply reply =
              client.send(random.chance(0.5) ? Request{Get{key}} : Request{Put{key, value_for(key)}});
          tally.slowest = std::max(tally.slowest, watch.seconds());
          if (reply.outcome == Outcome::done) continue;
          ++(mentions(reply.error, "forwarded to " + dying) ? tally.forwarded_to_the_dying : tally.failed);
        }
      });
    }
    std::this_thread::sleep_for(1s);
    event(cluster);
    cluster.settle();
  }
  Tally sum;
  for (const Tally& tally : tallies) {
    sum = {sum.requests + tally.requests, sum.failed + tally.failed,
           sum.forwarded_to_the_dying + tally.forwarded_to_the_dying, std::max(sum.slowest, tally.slowest)};
  }
  fmt::print(
      "{}: {} requests, {} failed, {} unknown as they were forwarded to the dying peer, the slowest {:.3f} "
      "s\n",
      title, sum.requests, sum.failed, sum.forwarded_to_the_dying, sum.slowest);
}

TEST_CASE("churn") {
  under_load("A kill and its eviction", [](Cluster& cluster) { cluster[4].kill(); });
  under_load("A join", [](Cluster& cluster) { cluster.add(); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::cluster
