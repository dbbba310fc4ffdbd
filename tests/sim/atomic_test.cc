#include <set>

#include "tests/sim/script.h"

namespace gyre::sim {
namespace {

Stamp version_in(const Reply& reply) { return std::get<Entry>(reply.result).version; }

// Each of so many clients takes so many steps, one after another, through a machine of its own.
void run_clients(Cluster& cluster, size_t clients, int rounds,
                 const std::function<void(Machine& via, std::function<void()> done)>& step) {
  const size_t gateways = cluster.machines.size();
  size_t running = clients;
  std::function<void(size_t, int)> next = [&](size_t client, int left) {
    if (left == 0) {
      --running;
      return;
    }
    step(cluster[client % gateways], [&next, client, left] { next(client, left - 1); });
  };
  for (size_t client = 0; client < clients; ++client) next(client, rounds);
  REQUIRE(cluster.scheduler.run_until([&] { return running == 0; }, 10min));
}

TEST_CASE("a condition holds for just the version that it names") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(5);
    const auto call = [&](Request request) {
      return cluster.call(cluster.random.pick(cluster.machines), std::move(request));
    };
    const Stamp first = version_in(call({Put{"k", "a", {}, {.absent = true}}}));
    CHECK(call({Put{"k", "b", {}, {.absent = true}}}).outcome == Outcome::condition_failed);
    const Stamp second = version_in(call({Put{"k", "a", {}, {first}}}));
    CHECK(call({Put{"k", "c", {}, {first}}}).outcome == Outcome::condition_failed);
    CHECK(call({Delete{"k", {first}}}).outcome == Outcome::condition_failed);
    CHECK(version_in(call({Get{"k"}})) == second);
    CHECK(call({Delete{"k", {second}}}).outcome == Outcome::done);

    // Nor does it hold again once the key has been purged and made anew.
    REQUIRE(cluster.poll([&] { return !cluster.leftovers(); }, 2min));
    CHECK(call({Put{"k", "a", {}, {.absent = true}}}).outcome == Outcome::done);
    CHECK(call({Put{"k", "d", {}, {first}}}).outcome == Outcome::condition_failed);
  });
}

TEST_CASE("sixteen clients that add to one counter each see their own sum, while a peer joins") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    std::set<std::string> sums;
    run_clients(cluster, 16, 100, [&](Machine& via, std::function<void()> done) {
      via.submit({Increment{"n"}}, [&, done = std::move(done)](Reply&& reply) {
        REQUIRE(reply.error == "");
        sums.insert(std::get<Entry>(reply.result).value);
        if (sums.size() == 100) cluster.add({cluster[0].address()});
        done();
      });
    });
    CHECK(cluster.state()->layout.ring.holders.size() == 5);
    CHECK(sums.size() == 1600);
    CHECK(get(cluster, cluster[0], "n") == "1600");
  });
}

TEST_CASE("an increment whose acceptance goes unheard is not applied twice") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    Machine& proposer = machine_of(cluster, replicas_of(cluster, "n")[0]);
    cluster.network.drops = [&](const Packet& packet) {
      return packet.to == proposer.address() && carries<Written>(packet);
    };
    std::optional<Reply> reply;
    proposer.submit({Increment{"n", 5}}, [&](Reply&& answer) { reply = std::move(answer); });
    cluster.scheduler.run_for(100ms);
    REQUIRE(cluster.call(cluster[0], {Configure{.evict_after = 2h}}).outcome == Outcome::done);
    cluster.scheduler.run_for(100ms);
    REQUIRE_FALSE(reply);
    cluster.network.heal();
    REQUIRE(cluster.scheduler.run_until([&] { return reply.has_value(); }, 5s));
    CHECK(std::get<Entry>(reply->result).value == "5");
    CHECK(get(cluster, cluster[1], "n") == "5");
  });
}

TEST_CASE("an increment refuses what is no integer, and an overflow, and keeps the key's expiry") {
  Cluster cluster(1);
  cluster.form(3);
  for (const char* value : {"", "1.5", " 1", "9223372036854775808", "9223372036854775807"}) {
    REQUIRE(put(cluster, cluster[0], "n", value) == Outcome::done);
    CHECK(cluster.call(cluster[1], {Increment{"n"}}).outcome == Outcome::bad_request);
    CHECK(get(cluster, cluster[2], "n") == value);
  }
  cluster.call(cluster[0], {Increment{"rate", -2, 10s}});
  cluster.scheduler.run_for(8s);
  cluster.call(cluster[1], {Increment{"rate", -2, 10s}});
  CHECK(get(cluster, cluster[2], "rate") == "-4");
  cluster.scheduler.run_for(2s);
  CHECK(std::get<Entry>(cluster.call(cluster[2], {Increment{"rate"}}).result).value == "1");
}

Entry read_cart(Cluster& cluster, Machine& via) {
  return std::get<Entry>(cluster.call(via, {Get{"cart"}, "carts"}).result);
}

Reply write_cart(Cluster& cluster, Machine& via, std::string value, std::string context = "",
                 Consistency consistency = Consistency::quorum) {
  return cluster.call(via, {Put{.key = "cart", .value = std::move(value), .context = std::move(context)},
                            "carts", consistency});
}

void form_with_carts(Cluster& cluster, size_t peers) {
  cluster.form(peers);
  REQUIRE(cluster.call(cluster[0], {CreateTable{Conflicts::keep}, "carts"}).outcome == Outcome::done);
}

TEST_CASE(
    "seven clients that read, merge and write one key lose no update, and make no more than seven siblings") {
  for_some_seeds([](Cluster& cluster) {
    form_with_carts(cluster, 5);
    const auto items_in = [](const Entry& entry) {
      std::set<char> items;
      for (const std::string& sibling : entry.siblings) items.insert(sibling.begin(), sibling.end());
      return items;
    };
    size_t most_siblings = 0;
    char item = 0;
    run_clients(cluster, 7, 15, [&](Machine& via, std::function<void()> done) {
      via.submit({Get{"cart"}, "carts"}, [&, done = std::move(done)](Reply&& read) {
        const Entry seen = read.outcome == Outcome::done ? std::get<Entry>(read.result) : Entry();
        most_siblings = std::max(most_siblings, seen.siblings.size());
        std::set<char> items = items_in(seen);
        items.insert(++item);
        via.submit(
            {Put{.key = "cart", .value = {items.begin(), items.end()}, .context = seen.context}, "carts"},
            [done](Reply&& write) {
              REQUIRE(write.error == "");
              done();
            });
      });
    });
    CHECK(items_in(read_cart(cluster, cluster[0])).size() == 7 * 15);
    CHECK((most_siblings > 1 && most_siblings <= 7));
  });
}

TEST_CASE("writers on both sides of a partition lose nothing, and a context replaces just what it saw") {
  for_some_seeds([](Cluster& cluster) {
    form_with_carts(cluster, 3);
    write_cart(cluster, cluster[0], "start", "", Consistency::all);
    const std::string context = read_cart(cluster, cluster[0]).context;
    isolate(cluster, cluster[0]);
    CHECK(write_cart(cluster, cluster[0], "left", context, Consistency::one).outcome == Outcome::done);
    CHECK(write_cart(cluster, cluster[1], "right", context).outcome == Outcome::done);
    const std::string right = read_cart(cluster, cluster[2]).context;
    cluster.network.heal();
    REQUIRE(cluster.poll([&] { return !cluster.disagreement(); }, 30s));

    const auto siblings = [&] {
      const Entry entry = read_cart(cluster, cluster[2]);
      return std::set(entry.siblings.begin(), entry.siblings.end());
    };
    CHECK((siblings() == std::set<std::string>{"left", "right"}));
    write_cart(cluster, cluster[0], "righter", right);
    CHECK((siblings() == std::set<std::string>{"left", "righter"}));
    CHECK(has(cluster.call(cluster[0], {Put{.key = "other", .context = right}, "carts"}).error,
              "a get of this key"));
    cluster.call(cluster[1], {Delete{"cart"}, "carts"});
    CHECK(cluster.call(cluster[2], {Get{"cart"}, "carts"}).outcome == Outcome::not_found);
  });
}

TEST_CASE("a context stays short however often its key is written, through any peer") {
  Cluster cluster(1);
  form_with_carts(cluster, 5);
  write_cart(cluster, cluster[0], "v");
  for (size_t round = 0; round < 200; ++round) {
    write_cart(cluster, cluster[round % 5], "v", read_cart(cluster, cluster[0]).context, Consistency::one);
  }
  CHECK(read_cart(cluster, cluster[0]).context.size() < 4 * 32);
}

TEST_CASE("a forwarded sibling whose answer is lost is not made twice") {
  for_some_seeds([](Cluster& cluster) {
    form_with_carts(cluster, 5);
    REQUIRE(cluster.settle());
    const Span span = Placement(*cluster.state()).span_at(stored_key(cluster.state()->last_table, "cart"));
    Machine& outsider = *std::ranges::find_if(cluster.machines,
                                              [&](const Machine& each) { return !span.held_by(each.id()); });
    cluster.network.drops = carries<Forwarded>;
    CHECK(write_cart(cluster, outsider, "once", "", Consistency::one).outcome == Outcome::unknown);
    cluster.network.heal();
    CHECK(read_cart(cluster, outsider).siblings.size() == 1);
  });
}

TEST_CASE("an increment that needs all replicas fails alone while one is dead") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(3);
    cluster[2].kill();
    cluster.scheduler.run_for(5s);
    std::multiset<Outcome> outcomes;
    for (const Consistency consistency : {Consistency::quorum, Consistency::all, Consistency::quorum}) {
      cluster[0].submit({.action = Increment{"n"}, .consistency = consistency},
                        [&](Reply&& reply) { outcomes.insert(reply.outcome); });
    }
    cluster.scheduler.run_for(6s);
    CHECK((outcomes == std::multiset{Outcome::done, Outcome::done, Outcome::unavailable}));
    CHECK(get(cluster, cluster[1], "n") == "2");
  });
}

TEST_CASE("past the limit of siblings a write is refused, while reads and resolving writes work") {
  Cluster cluster(1);
  form_with_carts(cluster, 3);
  for (size_t count = 0; count < kMaxSiblings; ++count)
    REQUIRE(write_cart(cluster, cluster[count % 3], "v").error == "");
  const Reply refused = write_cart(cluster, cluster[0], "one too many");
  CHECK(refused.outcome == Outcome::bad_request);
  CHECK(has(refused.error, "at most 64 siblings"));
  const Entry full = read_cart(cluster, cluster[1]);
  CHECK(full.siblings.size() == kMaxSiblings);
  CHECK(write_cart(cluster, cluster[2], std::string(5 * kMiB, 'm'), full.context).error == "");
  CHECK(read_cart(cluster, cluster[0]).siblings.size() == 1);
  CHECK(write_cart(cluster, cluster[0], std::string(4 * kMiB, 'x')).outcome == Outcome::bad_request);
}

TEST_CASE("tables keep their keys apart, and a dropped one gives its space back and starts empty again") {
  for_some_seeds([](Cluster& cluster) {
    cluster.form(4);
    const auto in_table = [&](size_t via, Action action) {
      return cluster.call(cluster[via], {std::move(action), "t"});
    };
    REQUIRE(in_table(0, CreateTable{}).outcome == Outcome::done);
    for (int key = 0; key < 50; ++key) REQUIRE(in_table(key % 4, Put{std::to_string(key), "v"}).error == "");
    CHECK(get(cluster, cluster[0], "1") == "[no such key]");
    CHECK(in_table(1, CreateTable{Conflicts::keep}).outcome == Outcome::bad_request);
    CHECK(cluster.call(cluster[0], {DropTable{}}).outcome == Outcome::bad_request);

    REQUIRE(in_table(2, DropTable{}).outcome == Outcome::done);
    CHECK(in_table(3, DropTable{}).outcome == Outcome::bad_request);
    REQUIRE(in_table(3, CreateTable{}).outcome == Outcome::done);
    CHECK(in_table(3, Get{"1"}).outcome == Outcome::not_found);
    CHECK(cluster.poll([&] { return stored_entries(cluster) == 0; }, 10s));
  });
}

}  // namespace
}  // namespace gyre::sim
