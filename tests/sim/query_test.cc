#include <numeric>
#include <set>

#include <fmt/format.h>

#include "tests/sim/catalog.h"
#include "tests/sim/model.h"
#include "tests/sim/shelf.h"

namespace gyre::sim {
namespace {

using Access = Plan::Access;

TEST_CASE(
    "scans, queries and aggregates equal a naive model, with any partitioning, any indexes and stale "
    "replicas") {
  std::set<std::pair<Access, bool>> plans;
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed);
    cluster.blueprint.settings.range_bytes = 2000;
    cluster.form(3 + seed % 3);
    const Partitioning partitioning = seed > 6 ? Partitioning::range : Partitioning::hash;
    Shelf shelf(cluster, {.sort_key = SortKey::number, .partitioning = partitioning});
    Model model(cluster.random, partitioning);
    const auto write = [&](int count) {
      for (; count > 0; --count) REQUIRE(shelf.call(model.random_write()).outcome == Outcome::done);
    };
    write(150);
    for (const char* field : {"a", "in.c"}) {
      if (seed % 4 != 0) shelf.index(field, false);
      if (seed % 2 != 0)
        shelf.index(field[0] == 'a' ? "b" : field, true,
                    seed % 4 == 1 ? Partitioning::range : Partitioning::hash);
    }
    const auto order = [&](Action action) {
      REQUIRE(shelf.call(std::move(action)).outcome == Outcome::done);
    };
    if (seed > 4) order(PinKeys{{"key-3", "key-10"}, {cluster[0].id()}});
    if (seed > 4) order(SpreadKeys{.partition = "key-3", .buckets = 3});
    if (seed > 8) order(SpreadKeys{.from = "key-5", .to = "key-8", .buckets = 4});
    cluster.scheduler.run_for(5s);
    order(Configure{.rebalance = Rebalance::manual});  // A move would need repairs.
    REQUIRE(cluster.settle());
    stop_repairs(cluster);
    for (int round = 0; round < 6; ++round) {
      while_down(cluster, cluster.random.pick(cluster.machines), [&] { write(25); });
      for (int query = 0; query < 25; ++query) {
        CAPTURE(round);
        CAPTURE(query);
        const Scan scan = model.random_scan();
        REQUIRE(model.fault_in(scan, shelf.all(scan)) == "");
        plans.emplace(shelf.plan.access, shelf.plan.sorts);
        const Aggregate aggregate = model.random_aggregate();
        REQUIRE(model.fault_in(aggregate, shelf.totals(aggregate)) == "");
      }
    }
    CHECK(model.expected_records > 2000);
  }
  CHECK(plans.size() == 8);
}

TEST_CASE("a query for red does not return a record that only a stale replica still has as red") {
  for (const int kind : {0, 1, 2}) {
    CAPTURE(kind);
    Cluster cluster(1);
    cluster.form(3);
    Shelf shelf(cluster);
    if (kind > 0) shelf.index("colour", kind == 2);
    for (const char* key : {"kept", "repainted", "sold"}) shelf.store(key, R"({"colour":"red"})");
    stop_repairs(cluster);
    while_down(cluster, cluster[0], [&] {
      shelf.store("repainted", R"({"colour":"blue"})");
      shelf.store("new", R"({"colour":"red"})");
      REQUIRE(shelf.call(Delete{"sold"}).outcome == Outcome::done);
    });
    shelf.via = &cluster[0];
    REQUIRE(has(std::get<Entry>(shelf.call(Get{"repainted", true}).result).value, "red"));
    CHECK(shelf.keys("colour=red") == "kept new");
    CHECK(shelf.plan.access == std::array{Access::table, Access::local_index, Access::global_index}[kind]);
    CHECK(shelf.keys("colour=blue") == "repainted");
  }
}

TEST_CASE("no hit is missing or stale while a field flips and the owners of records and entries are killed") {
  for (const bool global : {false, true}) {
    for_some_seeds([&](Cluster& cluster) {
      cluster.form(5);
      Catalog catalog(cluster, 8);
      REQUIRE(cluster.call(cluster[0], {CreateIndex{"colour", "colour", global}, Catalog::kTable}).outcome ==
              Outcome::done);
      catalog.start(8);
      for (Machine& machine : cluster.machines)
        while_down(cluster, machine, [&] { cluster.scheduler.run_for(500ms); });
      CHECK(catalog.conclude().value_or("") == "");
      CHECK(catalog.indexed_answers() > 100);
    });
  }
}

TEST_CASE(
    "an index that is built during writes, a restart and a removal equals a scan, and says so until then") {
  for (const bool global : {false, true}) {
    for_some_seeds([&](Cluster& cluster) {
      cluster.form(5);
      Catalog catalog(cluster, 100);
      catalog.start(4);
      cluster[1].longest_sync = 2s;
      REQUIRE(cluster.call(cluster[0], {CreateIndex{"colour", "colour", global}, Catalog::kTable}).outcome ==
              Outcome::done);
      const Reply early = cluster.call(cluster[0], {Scan{Shelf::where("colour=red")}, Catalog::kTable});
      CHECK(std::get<Page>(early.result).plan.building == "colour");
      CHECK(std::get<Page>(early.result).plan.access == Access::table);

      const PeerId removed = cluster[4].id();
      cluster[2].kill();
      cluster[2].start();
      cluster[4].kill();
      catalog.order(Remove{{removed}});
      cluster.scheduler.run_for(3s);
      cluster[1].longest_sync = 2ms;
      REQUIRE(cluster.poll(
          [&] { return catalog.indexed_answers() > 30 && cluster.state()->find(removed) == nullptr; }, 2min));
      CHECK(catalog.conclude().value_or("") == "");
    });
  }
}

TEST_CASE("a write that only a dead peer holds is in a global index by the time that it spreads") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster);
  stop_repairs(cluster);
  isolate(cluster, cluster[0]);
  const Record lonely(stored_key(shelf.table().id, "lonely"), RecordKind::value, {cluster.state()->epoch, 1},
                      R"({"colour":"red"})");
  cluster[0].context().store.write(lonely);
  cluster.scheduler.run_for(100ms);
  while_down(cluster, cluster[0], [&] {
    cluster.network.heal();
    shelf.index("colour", true);
  });
  REQUIRE(cluster.poll([&] { return !cluster.disagreement(); }, 1min));
  CHECK(shelf.keys("colour=red") == "lonely");
}

TEST_CASE("a global index is built again after a removal by force, which may have lost its entries") {
  Cluster cluster(1);
  cluster.blueprint.settings.replicas = 1;
  cluster.form(3);
  Shelf shelf(cluster);
  shelf.index("n", true);
  shelf.store_each(60,
                   [](int n) { return Request{Put{std::to_string(n), fmt::format(R"({{"n":{}}})", n)}}; });
  const PeerId lost = cluster[2].id();
  cluster[2].kill();
  cluster.scheduler.run_for(3s);
  REQUIRE(shelf.call(Remove{{lost}, true}).outcome == Outcome::done);
  shelf.await_indexes();
  const std::vector<Entry> left = shelf.all({});
  CHECK((left.size() > 20 && left.size() < 60));
  for (const Entry& entry : left) CHECK(shelf.keys("n=" + entry.key) == entry.key);
  CHECK(shelf.plan.access == Access::global_index);
}

TEST_CASE("no row is skipped when pages end early on size, or when a great many tombstones lie before it") {
  Cluster cluster(1);
  cluster.blueprint.purge_rest = 24h;
  cluster.form(3);
  for (Machine& machine : cluster.machines) {
    machine.config.limits = {};
    machine.kill();
    machine.start();
  }
  Shelf shelf(cluster, {.sort_key = SortKey::number});
  stop_repairs(cluster);
  const auto dead = [&](int n) {
    return Record(stored_key(shelf.table().id, "k", number_term(std::to_string(n)).value()),
                  RecordKind::tombstone, {cluster.state()->epoch, 1});
  };
  for (int n = 0; n < 100'000; ++n) {
    for (const Record tombstone = dead(n); Machine & machine : cluster.machines)
      machine.context().store.write(tombstone);
  }
  cluster.scheduler.run_for(100ms);
  // Each replica has other large values, so their pages end in different places.
  for (int n = 0; n < 9; ++n) {
    while_down(cluster, cluster[n % 3], [&] {
      shelf.store("k", std::string(n % 2 == 0 ? 700'000 : 200'000, 'v'), std::to_string(100'000 + n));
    });
  }
  for (const bool reverse : {false, true}) {
    std::vector<std::string> sorts;
    for (const Entry& entry : shelf.all({.selection = {.key = "k"}, .reverse = reverse}))
      sorts.push_back(spelling(entry.sort).substr(5));
    CHECK(fmt::format("{}", fmt::join(sorts, "")) == (reverse ? "876543210" : "012345678"));
    CHECK(shelf.pages > 3);
  }
  CHECK(shelf.count({.key = "k"}) == 9);
}

TEST_CASE("a query asks no more peers than it must") {
  Cluster cluster(1);
  cluster.form(8);
  Shelf shelf(cluster, {.sort_key = SortKey::text});
  shelf.index("local", false);
  shelf.index("global", true);
  shelf.store_each(200, [](int n) {
    return Request{.action = Put{std::to_string(n % 50), fmt::format(R"({{"local":{0},"global":{0}}})", n)},
                   .sort = std::to_string(n)};
  });
  const auto peers_for = [&](const Action& action) {
    return asked(shelf.call(Request{.action = action, .trace = true})).size();
  };
  CHECK(peers_for(Scan{{.key = "7"}}) == 2);
  CHECK(peers_for(Scan{{.key = "7", .where = {parse_where("local=57")}}}) == 2);
  CHECK(peers_for(Aggregate{{.key = "7"}}) == 2);
  CHECK(peers_for(Scan{Shelf::where("global=57")}) <= 4);
  CHECK(peers_for(Scan{Shelf::where("local=57")}) > 4);
  CHECK(shelf.keys("local=57") == "7");
  CHECK(shelf.plan.examined <= 3);
}

TEST_CASE("a span with no quorum is an error, and never a shorter answer") {
  Cluster cluster(1);
  cluster.form(5);
  Shelf shelf(cluster);
  shelf.index("n", false);
  shelf.store_each(100, [](int n) { return Request{Put{std::to_string(n), R"({"n":1})"}}; });
  cluster[3].kill();
  CHECK(shelf.count() == 100);
  cluster[4].kill();
  for (const Action& action : {Action(Scan{}), Action(Scan{Shelf::where("n=1")}), Action(Aggregate{})}) {
    const Reply reply = shelf.call(action);
    CHECK(reply.outcome == Outcome::unavailable);
    CHECK(has(reply.error, "no quorum"));
  }
}

TEST_CASE("a cursor goes on across a join and a leave, and is refused once its index is gone") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster);
  shelf.index("n", false);
  shelf.store_each(90,
                   [](int n) { return Request{Put{std::to_string(n), fmt::format(R"({{"n":{}}})", n)}}; });
  Scan scan{.limit = 30, .order_by = "n"};
  const auto next_page_starts_at = [&](const std::string& key) {
    REQUIRE(cluster.settle());
    const Page page = std::get<Page>(shelf.call(scan).result);
    CHECK((page.entries.size() == 30 && page.entries[0].key == key));
    scan.cursor = page.cursor;
  };
  next_page_starts_at("0");
  cluster.add(cluster.addresses());
  next_page_starts_at("30");
  const Scan stale = scan;
  REQUIRE(cluster.call(cluster[0], {Leave{}}).outcome == Outcome::done);
  next_page_starts_at("60");
  REQUIRE(shelf.call(DropIndex{"n"}).outcome == Outcome::done);
  REQUIRE(cluster.settle());
  CHECK(has(shelf.call(stale).error, "its index is gone"));
}

TEST_CASE("expired, replaced and dropped records leave no entry and no answer behind") {
  Cluster cluster(1);
  cluster.blueprint.purge_rest = 100ms;
  cluster.form(4);
  Shelf shelf(cluster);
  shelf.index("n", false);
  shelf.index("n", true);
  const auto entries = [&](bool global) {
    uint64_t count = 0;
    const KeyRange range = global ? whole_table(TableId{4}) : all_entries();
    for (const Machine* machine : cluster.running())
      machine->context().store.scan(range, [&](RecordView) { return ++count != 0; });
    return count;
  };
  REQUIRE(shelf.table().indexes[1].id == TableId{4});
  // The writes of one key overlap, so that some are replaced unseen.
  shelf.store_each(60, [](int n) {
    return Request{
        Put{std::to_string(n % 10), R"({"n":1})", n % 2 == 0 ? std::optional<Duration>(1s) : std::nullopt}};
  });
  CHECK(shelf.count() == 10);
  cluster.scheduler.run_for(1001ms);
  CHECK(shelf.count() == 5);
  CHECK(shelf.keys("n=1") == "1 3 5 7 9");
  CHECK(shelf.keys("n>0") == "1 3 5 7 9");
  CHECK(cluster.poll([&] { return entries(false) == 15 && entries(true) == 15; }, 1min));
  uint64_t records = 0;
  for (const PeerStatus& peer : status(cluster, cluster[0]).peers) records += peer.report.records;
  CHECK(records == 15);

  REQUIRE(shelf.call(DropTable{}).outcome == Outcome::done);
  CHECK(cluster.poll([&] { return entries(false) + entries(true) == 0; }, 1min));
}

TEST_CASE("one key's many records expire, and give their space back, while more are written") {
  Cluster cluster(1);
  cluster.blueprint.purge_rest = 100ms;
  cluster.form(3);
  Shelf shelf(cluster, {.ttl = 1s, .sort_key = SortKey::number});
  shelf.store_each(3000, [](int n) {
    return Request{.action = Put{"sensor", std::string(500, 'v')}, .sort = std::to_string(-n)};
  });
  CHECK(cluster.poll([&] { return stored_entries(cluster) == 0; }, 15s));
}

TEST_CASE("verify finds an entry that is missing from an index, and repair puts it back") {
  for (const bool global : {false, true}) {
    Cluster cluster(1);
    cluster.blueprint.settings.replicas = 1;
    cluster.form(1);
    Shelf shelf(cluster);
    shelf.index("n", global);
    shelf.store("k", R"({"n":1})");
    Store& store = cluster[0].context().store;
    Record entry;
    store.scan(global ? whole_table(shelf.table().indexes[0].id) : all_entries(),
               [&](RecordView found) { return !(entry = Record(found)); });
    global ? store.drop(entry.view()) : store.erase_entry(entry.key());
    cluster.scheduler.run_for(100ms);
    REQUIRE(shelf.keys("n=1").empty());

    const auto audit = [&](uint64_t id, bool repair) {
      shelf.call(Audit{id, repair});
      cluster.scheduler.run_for(1s);
      return std::get<Findings>(shelf.call(Audit{id, repair}).result);
    };
    const Findings findings = audit(1, false);
    REQUIRE(findings.differences == 1);
    CHECK((findings.examples[0].key == "k" && findings.examples[0].index == shelf.table().indexes[0].name));
    CHECK(audit(2, true).differences == 1);
    CHECK(audit(3, false).differences == 0);
    CHECK(shelf.keys("n=1") == "k");
  }
}

TEST_CASE("values of any length and arrays of any size are found through an index") {
  for (const bool global : {false, true}) {
    Cluster cluster(1);
    cluster.form(3);
    Shelf shelf(cluster);
    shelf.index("v", global);
    const std::string stem(9000, 's');
    const std::string long_key(kMaxKeyBytes, 'k');
    shelf.store("a", fmt::format(R"({{"v":"{}a"}})", stem));
    shelf.store(long_key, fmt::format(R"({{"v":"{}b"}})", stem));
    std::vector<int> many(1500);
    std::iota(many.begin(), many.end(), 0);
    shelf.store("many", fmt::format(R"({{"v":[{}]}})", fmt::join(many, ",")));
    CHECK(shelf.keys("v=" + stem + "b") == long_key);
    CHECK(shelf.keys("v=1499") == "many");
    CHECK(!shelf.plan.index.empty());
    CHECK(shelf.keys("v=1500").empty());
    CHECK(shelf.keys("v<" + stem + "b") == "a");
    CHECK(shelf.keys("v>" + stem + "a") == long_key);
  }
}

TEST_CASE("a record with siblings matches by any one of them, and comes once") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster, {Conflicts::keep});
  shelf.index("n", false);
  for (const char* value : {R"({"n":1,"m":1})", R"({"n":5,"m":2})"}) shelf.store("k", value);
  CHECK(shelf.all({Shelf::where("n>0")}).size() == 1);
  CHECK(shelf.keys("n=5") == "k");
  CHECK(shelf.all({{.where = {parse_where("n=5"), parse_where("m=1")}}}).empty());
  CHECK(shelf.count(Shelf::where("n>0")) == 1);
  CHECK(has(shelf.call(CreateIndex{"g", "n", true}).error, "siblings"));
}

TEST_CASE("an aggregate of many groups comes in pages that count each record once") {
  Cluster cluster(1);
  cluster.form(4);
  Shelf shelf(cluster);
  shelf.store_each(400, [](int n) {
    std::vector<int> tags(100);
    std::iota(tags.begin(), tags.end(), 100 * n);
    return Request{Put{std::to_string(n), fmt::format(R"({{"tags":[{}]}})", fmt::join(tags, ","))}};
  });
  const Totals totals = shelf.totals({.group_by = "tags"});
  CHECK(shelf.pages > 1);
  CHECK(totals.groups.size() == 40'000);
  CHECK(std::ranges::all_of(totals.groups, [](const auto& group) { return group.second.count == 1; }));
}

TEST_CASE("an aggregate refuses a record that would fill the memory with its groups") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster);
  std::vector<int> tags(1000);
  std::iota(tags.begin(), tags.end(), 0);
  shelf.store("k",
              fmt::format(R"({{"tags":[{}],"text":"{}"}})", fmt::join(tags, ","), std::string(kMiB, 't')));
  CHECK(has(shelf.call(Aggregate{.group_by = "tags", .fields = {"text"}}).error, "too large"));
  CHECK(shelf.totals({.group_by = "tags"}).groups.size() == 1000);
}

TEST_CASE("an aggregate uses an index for a rare value, and reads the table for a common one") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster);
  shelf.index("ok", false);
  shelf.store_each(1000, [](int n) {
    return Request{Put{std::to_string(n), fmt::format(R"({{"ok":{},"pad":"{:1000}"}})", n % 100 != 0, "")}};
  });
  cluster.scheduler.run_for(1s);
  CHECK(shelf.count(Shelf::where("ok=false")) == 10);
  CHECK(shelf.plan.access == Access::local_index);
  CHECK(shelf.count(Shelf::where("ok=true")) == 990);
  CHECK(shelf.plan.access == Access::table);
}

TEST_CASE("what does not fit a table is refused by name") {
  Cluster cluster(1);
  cluster.form(3);
  Shelf shelf(cluster, {.sort_key = SortKey::number});
  shelf.index("n", true);
  const auto refusal = [&](const Request& request) {
    const Reply reply = shelf.call(request);
    CHECK(reply.outcome == Outcome::bad_request);
    return reply.error;
  };
  CHECK(has(refusal({Get{"k"}}), "give one with --sort"));
  CHECK(has(refusal({.action = Get{"k"}, .sort = "seven"}), "'seven' is not one"));
  CHECK(has(refusal({Scan{{.key = "k", .prefix = "1"}}}), "prefix"));
  CHECK(has(refusal({Aggregate{.cursor = "junk"}}), "cursor"));
  CHECK(
      has(refusal({.action = Put{"k", "v"}, .consistency = Consistency::one, .sort = "1"}), "global index"));
  CHECK(has(refusal({CreateIndex{"global-n", "m"}}), "other options"));
  CHECK(has(refusal({DropIndex{"none"}}), "no index 'none'"));

  for (const char* sort : {"9007199254740993", "-9223372036854775808", "9007199254740992", "0.5"})
    shelf.store("k", "v", sort);
  std::string sorts;
  for (const Entry& entry : shelf.all({{.key = "k"}})) sorts += spelling(entry.sort) + ' ';
  CHECK(sorts == "-9223372036854775808 0.5 9007199254740992 9007199254740993 ");
}

}  // namespace
}  // namespace gyre::sim
