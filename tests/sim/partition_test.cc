#include <map>
#include <set>

#include "tests/sim/shelf.h"

namespace gyre::sim {
namespace {

const CreateTable kRanged{.partitioning = Partitioning::range};
const CreateTable kSorted{.sort_key = SortKey::number};

std::string numbered(int number) { return fmt::format("user:{:06}", number); }

// Until nothing is due, even by the latest sizes.
void come_to_rest(Cluster& cluster) {
  cluster.scheduler.run_for(1s);
  REQUIRE(cluster.poll([&] { return status(cluster, *cluster.running().front()).settled; }, 2min));
  REQUIRE(cluster.poll([&] { return !cluster.disagreement(); }, 1min));
}

std::span<const Tract> tracts_of(Shelf& shelf, TableId table = TableId::local) {
  return within(shelf.cluster.state()->layout.tracts,
                whole_table(table == TableId::local ? shelf.table().id : table));
}

std::map<PeerId, uint64_t> records_in(Cluster& cluster, const KeyRange& range) {
  std::map<PeerId, uint64_t> held;
  for (const Machine* machine : cluster.running()) {
    if (const uint64_t count = machine->context().store.digest(range).values) held[machine->id()] = count;
  }
  return held;
}

double fullest_over_mean(Cluster& cluster, const KeyRange& range) {
  uint64_t sum = 0;
  uint64_t most = 0;
  for (const auto& [peer, count] : records_in(cluster, range)) {
    sum += count;
    most = std::max(most, count);
  }
  return static_cast<double>(most * cluster.running().size()) / static_cast<double>(sum);
}

std::set<PeerId> holders_of(Shelf& shelf, const std::string& key) {
  std::set<PeerId> holders;
  for (const auto& [peer, count] : records_in(shelf.cluster, records_of(shelf.table().id, key)))
    holders.insert(peer);
  return holders;
}

void store_comments(Shelf& shelf, const std::string& key, int count) {
  shelf.store_each(count, [&](int number) {
    return Request{.action = Put{key, "hello"}, .sort = std::to_string(number)};
  });
}

void order(Shelf& shelf, Action action) {
  const Reply reply = shelf.call(std::move(action));
  REQUIRE_MESSAGE(reply.outcome == Outcome::done, reply.error);
  come_to_rest(shelf.cluster);
}

std::string refusal(Shelf& shelf, Action action) {
  const Reply reply = shelf.call(std::move(action));
  CHECK(reply.outcome == Outcome::bad_request);
  return reply.error;
}

Plan explain(Shelf& shelf, Scan scan) {
  return std::get<Page>(shelf.call(Request{.action = std::move(scan), .trace = true}).result).plan;
}

TEST_CASE("ranges split as they grow, even out the bytes, keep their order, and merge as they shrink") {
  Cluster cluster(1);
  cluster.blueprint.settings.range_bytes = 4000;
  cluster.blueprint.purge_rest = 100ms;
  cluster.form(6);
  Shelf shelf(cluster, {.partitioning = Partitioning::range, .split_at = {"zebra"}});
  const KeyRange whole = whole_table(shelf.table().id);
  shelf.store_each(3000, [](int number) { return Request{Put{numbered(number), "value"}}; });
  come_to_rest(cluster);
  CHECK(tracts_of(shelf).size() > 30);
  CHECK(fullest_over_mean(cluster, whole) < 1.15);

  const std::vector<Entry> entries = shelf.all({});
  CHECK(entries.size() == 3000);
  CHECK(std::ranges::is_sorted(entries, {}, &Entry::key));
  CHECK(shelf.all({.selection = {.prefix = "user:0012"}, .reverse = true}).front().key == numbered(1299));
  CHECK(shelf.count({.from = numbered(100), .to = numbered(2100)}) == 2000);
  for (int first = 0; first < 2900; first += 97)
    CHECK(explain(shelf, {.selection = {.from = numbered(first)}, .limit = 20}).visits.size() <= 2);

  cluster.add(cluster.addresses());
  come_to_rest(cluster);
  CHECK(records_in(cluster, whole).size() == 7);
  CHECK(fullest_over_mean(cluster, whole) < 1.15);

  shelf.store_each(2990, [](int number) { return Request{Delete{numbered(number)}}; });
  REQUIRE(cluster.poll([&] { return !cluster.leftovers(); }, 2min));
  come_to_rest(cluster);
  REQUIRE(tracts_of(shelf).size() == 2);
  CHECK(user_key(tracts_of(shelf).back().range.begin) == "zebra");
  CHECK(shelf.count() == 10);
  order(shelf, DropTable{});
  CHECK(cluster.state()->layout.tracts.empty());
}

TEST_CASE(
    "a table that is split ahead of time starts on all peers, and then moves nothing for a few records") {
  Cluster cluster(1);
  cluster.form(6);
  CreateTable create{.partitioning = Partitioning::range, .split_at = {"m", "d", "h", "p", "t", "d"}};
  Shelf shelf(cluster, create);
  const Epoch made = cluster.state()->layout.since;
  for (const char* key : {"a", "d", "i", "m", "q", "z"}) shelf.store(key, "value");
  come_to_rest(cluster);
  CHECK(fullest_over_mean(cluster, whole_table(shelf.table().id)) == 1);
  shelf.store_each(100, [](int number) { return Request{Put{numbered(number), "value"}}; });
  order(shelf, create);
  CHECK(cluster.state()->layout.since == made);
  create.partitioning = Partitioning::hash;
  CHECK(has(refusal(shelf, create), "--partition range"));
  CHECK(has(refusal(shelf, kRanged), "other options"));
}

TEST_CASE("a comparison visits only its part of an index that is partitioned by range") {
  Cluster cluster(1);
  cluster.blueprint.settings.range_bytes = 4000;
  cluster.form(6);
  Shelf shelf(cluster);
  shelf.store_each(600, [](int number) {
    return Request{Put{numbered(number), fmt::format(R"({{"price":{}}})", number * 100)}};
  });
  shelf.index("price", true, Partitioning::range);
  come_to_rest(cluster);
  REQUIRE(tracts_of(shelf, shelf.table().indexes[0].id).size() > 12);
  for (const char* condition : {"price<1000", "price>=59000"}) {
    const Plan plan = explain(shelf, {Shelf::where(condition)});
    CHECK(plan.access == Plan::Access::global_index);
    CHECK(plan.visits.size() <= 2);
    CHECK(shelf.all({Shelf::where(condition)}).size() == 10);
  }
  CHECK(shelf.all({.selection = Shelf::where("price<5000"), .reverse = true, .order_by = "price"})
            .front()
            .key == numbered(49));
  CHECK_FALSE(shelf.plan.sorts);
}

TEST_CASE(
    "a pinned key lies on its peers, keeps its copies when one is lost, and goes back when it is unpinned") {
  for (const Partitioning partitioning : {Partitioning::hash, Partitioning::range}) {
    Cluster cluster(1);
    cluster.blueprint.settings.evict_after = 5s;
    cluster.form(6);
    Shelf shelf(cluster, {.sort_key = SortKey::number, .partitioning = partitioning});
    store_comments(shelf, "big", 100);
    store_comments(shelf, "bigger", 5);
    come_to_rest(cluster);
    const std::set<PeerId> before = holders_of(shelf, "big");
    const std::set<PeerId> others = holders_of(shelf, "bigger");
    std::vector<PeerId> chosen = cluster.state()->voters();
    std::erase_if(chosen, [&](PeerId peer) { return before.contains(peer); });

    order(shelf, PinKeys{{"big"}, chosen});
    CHECK(holders_of(shelf, "big") == std::set(chosen.begin(), chosen.end()));
    CHECK(holders_of(shelf, "bigger") == others);
    CHECK(explain(shelf, {{.key = "big"}}).visits.at(0).pinned);
    order(shelf, PinKeys{{"big"}});
    CHECK(cluster.state()->layout.directory.pins.empty());
    if (partitioning == Partitioning::hash) CHECK(holders_of(shelf, "big") == before);

    order(shelf, PinKeys{{"big"}, {chosen[0], chosen[1]}});
    machine_of(cluster, chosen[0]).kill();
    cluster.scheduler.run_for(3s);
    CHECK(has(notes(cluster, *cluster.running().front()), "'big' of the table 'shelf' is pinned to sim:"));
    CHECK(has(refusal(shelf, PinKeys{{"bigger"}, {chosen[0]}}), "is dead"));
    cluster.scheduler.run_for(5s);
    come_to_rest(cluster);
    CHECK(has(notes(cluster, *cluster.running().front()), "which is gone"));
    CHECK(holders_of(shelf, "big").size() == 3);
    CHECK(holders_of(shelf, "big").contains(chosen[1]));
    CHECK(shelf.all({{.key = "big"}}).size() == 100);
    CHECK(has(refusal(shelf, PinKeys{{"big"}, {chosen[0]}}), "no member"));
  }
}

TEST_CASE("a peer that is rebuilt under a new id keeps its pins") {
  Cluster cluster(1);
  cluster.form(6);
  Shelf shelf(cluster);
  shelf.store("tenant", "value");
  order(shelf, PinKeys{{"tenant"}, {cluster[0].id(), cluster[1].id(), cluster[2].id()}});
  cluster[1].wipe();
  cluster[1].start();
  REQUIRE(cluster.settle());
  come_to_rest(cluster);
  CHECK(holders_of(shelf, "tenant") == std::set{cluster[0].id(), cluster[1].id(), cluster[2].id()});
  CHECK(notes(cluster, cluster[0]) == "");
}

TEST_CASE("a spread key is even over the peers, reads as before, and can be spread anew or gathered") {
  Cluster cluster(1);
  cluster.form(6);
  Shelf shelf(cluster, kSorted);
  store_comments(shelf, "star", 1200);
  const KeyRange records = records_of(shelf.table().id, "star");
  for (const uint32_t buckets : {6, 4, 16, 1}) {
    CAPTURE(buckets);
    order(shelf, SpreadKeys{.partition = "star", .buckets = buckets});
    CHECK(holders_of(shelf, "star").size() == (buckets == 1 ? 3 : 6));
    if (buckets > 1) CHECK(fullest_over_mean(cluster, records) < 1.25);
    const std::vector<Entry> entries = shelf.all({.selection = {.key = "star"}, .limit = 500});
    CHECK(entries.size() == 1200);
    CHECK(std::ranges::is_sorted(entries, {}, &Entry::sort));
    CHECK(shelf.count({.key = "star", .from = "200"}) == 1000);
    CHECK(asked(shelf.call(Request{.action = Get{"star"}, .trace = true, .sort = "7"})).size() == 2);
  }
  CHECK(cluster.state()->layout.tracts.empty());
}

TEST_CASE("the newest records of a time series that is spread go to all peers, however its ranges split") {
  Cluster cluster(1);
  cluster.blueprint.settings.range_bytes = 20'000;
  cluster.form(6);
  Shelf shelf(cluster, kRanged);
  order(shelf, SpreadKeys{.from = numbered(0), .buckets = 6});
  shelf.store_each(2000, [](int number) { return Request{Put{numbered(number), "value"}}; });
  come_to_rest(cluster);
  CHECK(tracts_of(shelf).size() > 5);
  CHECK(fullest_over_mean(cluster, keys_between(shelf.table().id, numbered(1700), {})) < 1.25);
  const std::vector<Entry> entries = shelf.all({});
  CHECK(entries.size() == 2000);
  CHECK(std::ranges::is_sorted(entries, {}, &Entry::key));
}

TEST_CASE("the context of a key with siblings does not grow as the ranges of other tables split and move") {
  Cluster cluster(1);
  cluster.blueprint.settings.range_bytes = 2000;
  cluster.form(4);
  REQUIRE(cluster.call(cluster[0], {CreateTable{Conflicts::keep}, "carts"}).outcome == Outcome::done);
  Shelf shelf(cluster, kRanged);
  std::string context;
  std::set<size_t> sizes;
  for (int round = 0; round < 4; ++round) {
    REQUIRE(
        cluster.call(cluster[0], {Put{.key = "cart", .value = "v", .context = context}, "carts"}).outcome ==
        Outcome::done);
    context = std::get<Entry>(cluster.call(cluster[0], {Get{"cart"}, "carts"}).result).context;
    sizes.insert(context.size());
    shelf.store_each(100, [&](int number) { return Request{Put{numbered(100 * round + number), "value"}}; });
    come_to_rest(cluster);
  }
  CHECK(sizes.size() == 1);
}

TEST_CASE("what cannot be spread is refused, with what to do instead") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster);
  CHECK(has(refusal(shelf, SpreadKeys{.partition = "k", .buckets = 4}), "--sort-key"));
  CHECK(has(refusal(shelf, SpreadKeys{.from = "a", .buckets = 4}), "--partition range"));
  CHECK(has(refusal(shelf, SpreadKeys{.partition = "k", .buckets = 65}), "1 to 64"));
}

// Four peers with some data, under manual rebalancing.
struct Manual {
  Manual() {
    shelf.store_each(300, [](int number) { return Request{Put{numbered(number), "value"}}; });
    order(shelf, Configure{.evict_after = 2s, .rebalance = Rebalance::manual});
  }
  static Cluster& formed(Cluster& cluster) {
    cluster.form(4);
    return cluster;
  }
  Blueprint plan() {
    cluster.scheduler.run_for(1s);
    return std::get<Status>(shelf.call(ShowPlan{}).result).state->blueprint.value();
  }
  // Long enough for anything that would happen by itself.
  void check_that_nothing_moves() {
    const Layout before = cluster.state()->layout;
    cluster.scheduler.run_for(8s);
    CHECK(cluster.state()->layout == before);
    CHECK(status(cluster, cluster[0]).staged);
    CHECK(status(cluster, cluster[0]).settled);
  }
  void check_staged_and_commit() {
    check_that_nothing_moves();
    const Blueprint shown = plan();
    CHECK(plan() == shown);
    order(shelf, Commit{});
    CHECK(cluster.state()->layout == shown.target);
    CHECK(shelf.count() == 300);
  }

  Cluster cluster{1};
  Shelf shelf{formed(cluster), kRanged};
};

TEST_CASE_FIXTURE(Manual,
                  "each kind of change is staged, and a commit carries out just the plan that was shown") {
  CHECK_FALSE(std::get<Status>(shelf.call(ShowPlan{}).result).state->blueprint);
  CHECK(has(refusal(shelf, Commit{}), "gyre plan"));
  cluster.add(cluster.addresses());
  cluster.add(cluster.addresses());
  check_staged_and_commit();
  for (const Action& change :
       std::vector<Action>{Reweigh{cluster[1].id(), 2}, Configure{.replicas = 4},
                           Configure{.range_bytes = 12'000}, Remove{{cluster[5].id()}}}) {
    CAPTURE(change.index());
    shelf.via = &cluster[0];
    REQUIRE(shelf.call(change).outcome == Outcome::done);
    check_staged_and_commit();
  }
  CHECK(tracts_of(shelf).size() == 2);
  cluster[4].kill();
  check_staged_and_commit();
  CHECK(cluster.state()->members.size() == 4);
}

TEST_CASE_FIXTURE(Manual, "a plan says what each peer will hold, and how much will move") {
  REQUIRE(shelf.call(Configure{.replicas = 4}).outcome == Outcome::done);
  const Blueprint shown = plan();
  const Status seen = status(cluster, cluster[0]);
  const Forecast foreseen = forecast(*seen.state, shown.target, seen.sizes());
  order(shelf, Commit{shown.id()});
  CHECK(foreseen.bytes_to_move == cluster[0].context().store.total().bytes);
  for (const Machine& machine : cluster.machines) {
    CHECK(foreseen.peers.at(machine.id()).after.bytes == machine.context().store.total().bytes);
    CHECK(foreseen.peers.at(machine.id()).after.share == 0.25);
  }
}

TEST_CASE_FIXTURE(Manual,
                  "a plan is refused once anything else has been asked for, or another has been shown") {
  cluster.add(cluster.addresses());
  const Blueprint first = plan();
  cluster.add(cluster.addresses());
  cluster.scheduler.run_for(1s);
  CHECK(has(refusal(shelf, PinKeys{{"tenant"}, {cluster[4].id()}}), "has not finished joining"));
  CHECK(has(refusal(shelf, Commit{}), "out of date"));
  const Blueprint second = plan();
  CHECK(has(refusal(shelf, Commit{first.id()}), "out of date"));
  order(shelf, PinKeys{{"tenant"}, {cluster[0].id()}});
  CHECK(cluster.state()->layout.directory.pins.size() == 1);
  CHECK(has(refusal(shelf, Commit{second.id()}), "out of date"));
  CHECK(cluster.state()->layout.ring.holders.size() == 4);
}

TEST_CASE_FIXTURE(Manual,
                  "cancel drops a plan or takes back a move, whose rate can be changed while it runs") {
  const Layout before = cluster.state()->layout;
  CHECK(has(refusal(shelf, Cancel{}), "no plan"));
  REQUIRE(shelf.call(Remove{{cluster[3].id()}}).outcome == Outcome::done);
  plan();
  order(shelf, Cancel{});
  CHECK_FALSE(status(cluster, cluster[0]).staged);

  for (const bool taken_back : {true, false}) {
    REQUIRE(shelf.call(Configure{.replicas = 4, .transfer_bytes_per_second = 1000}).outcome == Outcome::done);
    plan();
    REQUIRE(shelf.call(Commit{}).outcome == Outcome::done);
    cluster.scheduler.run_for(3s);
    REQUIRE(cluster.state()->move);
    REQUIRE(shelf.call(taken_back ? Action(Cancel{}) : Configure{.transfer_bytes_per_second = 1'000'000})
                .outcome == Outcome::done);
    cluster.scheduler.run_for(2s);
    CHECK_FALSE(cluster.state()->move);
    come_to_rest(cluster);
    CHECK((cluster.state()->layout == before) == taken_back);
    CHECK(cluster.state()->settings.replicas == (taken_back ? 3 : 4));
    CHECK(shelf.count() == 300);
  }
}

TEST_CASE_FIXTURE(Manual, "under automatic rebalancing, cancel takes back a leave, and says why not a join") {
  shelf.via = &cluster[0];
  order(shelf, Configure{.transfer_bytes_per_second = 1000, .rebalance = Rebalance::automatic});
  const PeerId holder = tracts_of(shelf).front().buckets.front().back();
  REQUIRE(shelf.call(Remove{{holder}}).outcome == Outcome::done);
  REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 5s));
  order(shelf, Cancel{});
  CHECK(cluster.state()->find(holder)->role == Role::member);

  REQUIRE(shelf.call(PinKeys{{"k"}, {holder}}).outcome == Outcome::done);
  for (int number = 0; number < 300; ++number) put(cluster, cluster[0], numbered(number), "value");
  cluster.add(cluster.addresses());
  REQUIRE(cluster.poll([&] { return cluster.state()->move.has_value(); }, 5s));
  CHECK(has(refusal(shelf, Cancel{}), "--rebalance manual"));
}

TEST_CASE("peers that found a cluster together need no commit") {
  Cluster cluster(1);
  cluster.blueprint.settings.rebalance = Rebalance::manual;
  cluster.form(4);
  cluster.add(cluster.addresses());
  come_to_rest(cluster);
  CHECK(cluster.state()->layout.ring.holders.size() == 4);
  CHECK(status(cluster, cluster[0]).staged);
}

TEST_CASE("a peer that restarts with another weight takes a share to match, but only once") {
  Cluster cluster(1);
  cluster.form(8);
  cluster[0].kill();
  cluster[0].config.weight = 2;
  cluster[0].start();
  come_to_rest(cluster);
  CHECK(shares(cluster.state()->layout.ring).at(cluster[0].id()) == doctest::Approx(2.0 / 9).epsilon(0.02));

  REQUIRE(cluster.call(cluster[1], {Reweigh{cluster[0].id(), 1.5}}).outcome == Outcome::done);
  come_to_rest(cluster);
  while_down(cluster, cluster[0], [] {});
  CHECK(cluster.state()->find(cluster[0].id())->weight == 1.5);
}

}  // namespace
}  // namespace gyre::sim
