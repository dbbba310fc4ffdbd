// Measures range tables, hot keys and spreading on six real peers. Each case prints its figures;
// `--test-case` picks one. GYRE_KEYS sets how many keys go into a range table.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <list>
#include <thread>

#include "base/random.h"
#include "bench/measure.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "client/client.h"
#include "present/overview.h"
#include "tests/process/redis.h"

namespace gyre::test::partitioning {
namespace {

TEST_SUITE_BEGIN("partitioning");

constexpr size_t kPeers = 6;
constexpr size_t kFullCount = 1'000'000;
constexpr size_t kNeighbours = 100;
constexpr size_t kScans = 5000;
constexpr double kCalmSeconds = 5;  // A range is measured again well within this.

size_t key_count() {
  const std::string given = cli::variable("GYRE_KEYS");
  return given.empty() ? kFullCount : std::stoul(given);
}

Status inspect(Client& client) { return cli::result_of<Status>(client.send({Inspect{}})); }

void put_all(const Peer& peer, size_t count, const std::function<Request(size_t)>& put) {
  Client client({peer.address()}, Routing::ring);
  for (size_t number = 0; number < count; ++number) {
    Request request = put(number);
    request.timeout = 1min;
    client.submit(std::move(request), [](Reply&& reply) { cli::result_of<Entry>(reply); });
  }
  client.wait();
}

// The highest of a figure in the peers' reports, over its mean.
double peak_over_mean(const Status& status, uint64_t Report::* figure) {
  uint64_t peak = 0;
  uint64_t sum = 0;
  for (const PeerStatus& peer : status.peers) {
    peak = std::max(peak, peer.report.*figure);
    sum += peer.report.*figure;
  }
  return static_cast<double>(peak * status.peers.size()) / static_cast<double>(sum);
}

// Returns when the last move or split ended. One may follow another after a pause.
double seconds_to_settle(Client& client) {
  const Stopwatch watch;
  double last_change = 0;
  for (Epoch layout = inspect(client).state->layout.since; watch.seconds() < last_change + kCalmSeconds;) {
    std::this_thread::sleep_for(100ms);
    const Status status = inspect(client);
    if (status.state->layout.since != layout || !status.settled) last_change = watch.seconds();
    layout = status.state->layout.since;
    REQUIRE(watch.seconds() < 600);
  }
  return last_change;
}

// With no upper bound, so that only the limit stops it. Each range has one replica set.
size_t ranges_asked(Client& client, const std::string& from) {
  Plan plan;
  for (Scan scan{.selection = {.from = from}, .limit = kNeighbours}; scan.limit > 0;) {
    const Reply reply = client.send({.action = scan, .table = "ranged", .trace = true});
    const Page& page = cli::result_of<Page>(reply);
    add_plan(plan, page.plan);
    scan.limit -= static_cast<uint32_t>(page.entries.size());
    scan.cursor = page.cursor;
    REQUIRE((scan.limit == 0 || !scan.cursor.empty()));
  }
  return plan.visits.size();
}

void load_range_table(std::string_view skew, const std::function<std::string(size_t)>& key_of) {
  Words keys(key_count());
  for (size_t number = 0; number < keys.size(); ++number) keys[number] = key_of(number);
  // The default at the full count, and in proportion for a trial with fewer keys.
  const uint64_t range_bytes = Settings().range_bytes * std::min(keys.size(), kFullCount) / kFullCount;
  Cluster cluster(kPeers, {"--range-size", fmt::format("{}B", range_bytes)});
  cluster[0].must({"table", "create", "ranged", "--partition", "range"});
  const Stopwatch watch;
  put_all(cluster[0], keys.size(),
          [&](size_t number) { return Request{Put{keys[number], std::string(100, 'v')}, "ranged"}; });
  const double loading = watch.seconds();
  Client client({cluster[0].address()});
  const double settling = seconds_to_settle(client);
  const Status status = inspect(client);
  const std::vector<Tract>& tracts = status.state->layout.tracts;

  // Random places, and those just before each border, where a scan must cross it.
  std::ranges::sort(keys);
  Random random(1);
  std::vector<size_t> starts;
  while (starts.size() < std::min(kScans, keys.size() / kNeighbours))
    starts.push_back(random.below(keys.size()));
  for (const Tract& tract : std::span(tracts).subspan(1)) {
    const auto border = std::ranges::lower_bound(keys, user_key(tract.range.begin)) - keys.begin();
    starts.push_back(static_cast<size_t>(std::max<ptrdiff_t>(border - 1, 0)));
  }
  size_t most_asked = 0;
  for (const size_t start : starts)
    most_asked = std::max(most_asked, ranges_asked(client, keys[std::min(start, keys.size() - kNeighbours)]));

  fmt::print(
      "{} {} keys: loaded in {:.1f} s, and settled {:.1f} s later in {} ranges. The fullest peer is {:.1f}% "
      "over "
      "the mean. {} scans of {} neighbours asked at most {} replica sets\n",
      keys.size(), skew, loading, settling, tracts.size(), 100 * (peak_over_mean(status, &Report::bytes) - 1),
      starts.size(), kNeighbours, most_asked);
}

TEST_CASE("ranges") {
  load_range_table("ascending", [](size_t number) { return fmt::format("event-{:09}", number); });
  // Of 10,000 tenants, the Nth has about 1/N as many keys as the first.
  Random random(2);
  load_range_table("Zipf-prefixed", [&](size_t /*number*/) {
    const double tenant = std::pow(10'000, static_cast<double>(random.next()) * 0x1p-64);
    return fmt::format("tenant-{:05}/{:016x}", static_cast<int>(tenant), random.next());
  });
}

// Clients that each wait for one get after another, since one client keeps a key's requests in order.
class Readers {
 public:
  Readers(Cluster& cluster, size_t count, const std::function<std::string(Random&)>& pick) {
    for (size_t number = 0; number < count; ++number) {
      threads_.emplace_back(
          [this, number, pick, via = cluster[number % kPeers].address()](const std::stop_token& stop) {
            Client client({via}, Routing::ring);
            for (Random random(number); !stop.stop_requested();)
              ++(client.get(pick(random)).outcome == Outcome::done ? done_ : failed_);
          });
    }
  }

  double gets_a_second(Duration time) const {
    const Stopwatch watch;
    const uint64_t before = done_;
    std::this_thread::sleep_for(time);
    CHECK(failed_ == 0);
    return static_cast<double>(done_ - before) / watch.seconds();
  }

 private:
  std::atomic<uint64_t> done_ = 0;
  std::atomic<uint64_t> failed_ = 0;
  std::list<std::jthread> threads_;
};

TEST_CASE("naming") {
  Cluster cluster(kPeers);
  const Words keys = numbered_keys(key_count() / 10);
  store_all(cluster[0], keys);
  std::atomic<const std::string*> hot = nullptr;
  const Readers readers(cluster, 12, [&](Random& random) {
    const std::string* key = hot;
    return key != nullptr && random.chance(0.05) ? *key : random.pick(keys);
  });
  double slowest = 0;
  double rate = 0;
  for (int trial = 0; trial < 8; ++trial) {
    // Long enough to forget the last key, and each time at another point of the peers' windows.
    hot = nullptr;
    rate = readers.gets_a_second(4s + trial * 250ms);
    hot = &keys[trial];
    const Stopwatch watch;
    while (field(cluster[0].must({"hot", "--json"}), "/keys/0/key") != keys[trial]) {
      REQUIRE(watch.seconds() < 60);
      std::this_thread::sleep_for(50ms);
    }
    slowest = std::max(slowest, watch.seconds());
  }
  fmt::print("A key with 5% of {:.0f} gets a second heads `gyre hot`, at worst: {:.2f} s\n", rate, slowest);
}

TEST_CASE("spread") {
  const size_t count = key_count() / 10;
  for (const int buckets : {1, 4, 6, 16}) {
    Cluster cluster(kPeers);
    cluster[0].must({"table", "create", "comments", "--sort-key", "number"});
    cluster[0].must({"spread", "star", "--buckets", std::to_string(buckets), "--table", "comments"});
    put_all(cluster[0], count, [](size_t number) {
      return Request{.action = Put{"star", "first!"}, .table = "comments", .sort = std::to_string(number)};
    });
    cluster.settle_with(3 * count);
    Client client({cluster[0].address()});
    fmt::print("{} writes of one key in {}: the busiest peer stores {:.3f} times the mean\n", count,
               counted(buckets, "bucket", "buckets"), peak_over_mean(inspect(client), &Report::records));
  }
}

TEST_CASE("one key") {
  Cluster cluster(kPeers);
  const Words keys = numbered_keys(key_count() / 10);
  store_all(cluster[0], keys);
  const auto measure = [&](size_t distinct) {
    const Readers readers(cluster, 64, [&](Random& random) { return keys[random.below(distinct)]; });
    readers.gets_a_second(1s);
    return readers.gets_a_second(5s);
  };
  const double uniform = measure(keys.size());
  const double hot = measure(1);
  fmt::print(
      "64 clients get {:.0f} times a second from all keys, and {:.0f} from one, or {:.2f} times as often\n",
      uniform, hot, hot / uniform);
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::partitioning
