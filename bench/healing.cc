// Measures repair, rest and conditional writes on real peers. `--test-case` picks one case.
#include <algorithm>
#include <atomic>
#include <ctime>
#include <list>
#include <thread>

#include "base/text.h"
#include "bench/measure.h"
#include "client/client.h"
#include "tests/process/redis.h"
#include "tests/process/switchboard.h"

namespace gyre::test::healing {
namespace {

TEST_SUITE_BEGIN("healing");

constexpr size_t kRecords = 1'000'000;
constexpr size_t kClients = 16;
const Words kNoEviction = {"--evict-after", "1h"};

// The last of three peers misses the last `missed` of all the records, and is left stopped.
void fill_but_for(Cluster& cluster, ptrdiff_t missed) {
  const Words keys = numbered_keys(kRecords);
  store_all(cluster[0], Words(keys.begin(), keys.end() - missed));
  cluster.settle_with(3 * (kRecords - missed));
  cluster[2].kill();
  cluster[0].await_death_of(cluster[2]);
  store_all(cluster[0], Words(keys.end() - missed, keys.end()));
}

// By its own count, so that no key is read.
void await_whole(const Peer& peer) {
  Client client({peer.address()});
  spin_until([&] {
    std::this_thread::sleep_for(20ms);
    const Reply reply = client.send({Inspect{}});
    const auto* status = std::get_if<Status>(&reply.result);
    return status != nullptr &&
           std::ranges::find(status->peers, status->self, &PeerStatus::id)->report.records == kRecords;
  });
}

TEST_CASE("return") {
  Cluster cluster(3, kNoEviction);
  fill_but_for(cluster, 100'000);
  const Stopwatch watch;
  cluster[2].start();
  await_whole(cluster[2]);
  fmt::print("A replica that missed 100,000 of 1,000,000 records is whole {:.2f} s after its start\n",
             watch.seconds());
  const Stopwatch verifying;
  cluster[0].must({"verify"});
  fmt::print("`gyre verify` then takes {:.2f} s\n", verifying.seconds());
}

TEST_CASE("differences") {
  Switchboard switchboard;
  Cluster cluster(0);
  for (size_t index = 0; index < 3; ++index) {
    Peer& peer = cluster.reserve();
    peer.advertised = switchboard.front(peer.port());
  }
  cluster.found(kNoEviction);
  fill_but_for(cluster, 10);
  const uint64_t before = switchboard.bytes_passed();
  cluster[2].start();
  await_whole(cluster[2]);
  const uint64_t sent = switchboard.bytes_passed() - before;
  const uint64_t data = cluster.settle().find(cluster[2].advertised)->bytes;
  fmt::print(
      "To mend 10 differences in 1,000,000 records, all peers sent {}, gossip included: {:.3f}% of a "
      "replica's {}\n",
      format_bytes(sent), 100 * static_cast<double>(sent) / static_cast<double>(data), format_bytes(data));
}

struct Usage {
  double cpu_seconds = 0;
  uint64_t written_bytes = 0;
};

Usage usage_of(const Peer& peer) {
  const pid_t pid = peer.job().child.pid();
  clockid_t clock{};
  timespec spent{};
  REQUIRE(clock_getcpuclockid(pid, &clock) == 0);
  REQUIRE(clock_gettime(clock, &spent) == 0);
  const std::string io = cli::read_file(fmt::format("/proc/{}/io", pid));
  constexpr std::string_view kLabel = "\nwrite_bytes: ";
  return {static_cast<double>(spent.tv_sec) + static_cast<double>(spent.tv_nsec) / 1e9,
          std::stoull(io.substr(io.find(kLabel) + kLabel.size()))};
}

TEST_CASE("idle") {
  constexpr Duration kLastCheckpoint = 10s;
  constexpr Duration kWatched = 30s;
  Cluster cluster(5);
  store_all(cluster[0], numbered_keys(kRecords));
  cluster.settle_with(3 * kRecords);
  std::this_thread::sleep_for(kLastCheckpoint);

  std::vector<Usage> before;
  for (const Peer* peer : cluster.running()) before.push_back(usage_of(*peer));
  REQUIRE_MESSAGE(before[0].written_bytes > 0, "set TMPDIR to a file system whose writes the kernel counts");
  std::this_thread::sleep_for(kWatched);
  Usage most;
  for (size_t index = 0; index < before.size(); ++index) {
    const Usage after = usage_of(cluster[index]);
    most = {std::max(most.cpu_seconds, after.cpu_seconds - before[index].cpu_seconds),
            std::max(most.written_bytes, after.written_bytes - before[index].written_bytes)};
  }
  fmt::print(
      "Five peers with 1,000,000 records, idle for {}: each wrote at most {} and used at most {:.2f}% of a "
      "core\n",
      format_duration(kWatched), format_bytes(most.written_bytes),
      100 * most.cpu_seconds / seconds(kWatched));
}

// Each client sends `each` requests through its own peer, one at a time. It makes the next from its own
// number and its last reply. Returns the requests a second, and requires that all are done.
double rate(Cluster& cluster, size_t clients, size_t each,
            const std::function<Request(size_t, const Reply&)>& next) {
  const std::vector<Peer*> peers = cluster.running();
  std::atomic<size_t> errors = 0;
  const Stopwatch watch;
  std::list<std::jthread> threads;
  for (size_t index = 0; index < clients; ++index) {
    threads.emplace_back([&, index] {
      Client client({peers[index % peers.size()]->address()});
      Reply reply;
      for (size_t sent = 0; sent < each; ++sent) {
        reply = client.send(next(index, reply));
        if (reply.outcome != Outcome::done) ++errors;
      }
    });
  }
  threads.clear();
  CHECK(errors == 0);
  return static_cast<double>(clients * each) / watch.seconds();
}

TEST_CASE("counter") {
  Cluster cluster(5);
  for (const size_t clients : {size_t{1}, kClients}) {
    const std::string key = fmt::format("counter of {}", clients);
    const double per_second =
        rate(cluster, clients, 1000, [&](size_t, const Reply&) { return Request{Increment{key}}; });
    const std::string sum = cluster[0].must({"get", key});
    fmt::print("{:2} adding 1 to one counter 1,000 times each: {:.0f} a second, ending on {}\n", clients,
               per_second, sum);
    CHECK(sum == std::to_string(clients * 1000));
  }
}

TEST_CASE("conditions") {
  Cluster cluster(5);
  const std::string value(100, 'v');
  for (const size_t clients : {size_t{1}, kClients}) {
    const double plain = rate(cluster, clients, 2000, [&](size_t index, const Reply&) {
      return Request{Put{fmt::format("plain {} of {}", index, clients), value}};
    });
    const double conditional = rate(cluster, clients, 2000, [&](size_t index, const Reply& last) {
      const auto* entry = std::get_if<Entry>(&last.result);
      return Request{
          Put{.key = fmt::format("conditional {} of {}", index, clients),
              .value = value,
              .condition = entry != nullptr ? Condition{entry->version} : Condition{.absent = true}}};
    });
    fmt::print(
        "{:2} writing a key each: {:.0f} plain puts a second, and {:.0f} conditional ones ({:.2f} times)\n",
        clients, plain, conditional, conditional / plain);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::healing
