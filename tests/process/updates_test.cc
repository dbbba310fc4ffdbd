// Conditions, counters, expiry, tables and siblings.
#include <set>

#include <fmt/chrono.h>

#include "base/time.h"
#include "tests/process/harness.h"

namespace gyre::test {
namespace {

using Values = std::multiset<std::string>;

Values lines_in_any_order(const std::string& text) {
  const Words lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

std::string timestamp_in(Duration time) {
  return fmt::format("{:%FT%T}", fmt::gmtime(std::time(nullptr) + time / 1s));
}

TEST_CASE("a conditional write happens only if its condition holds, and otherwise exits with 5") {
  Cluster cluster(4);
  const std::string first =
      field(cluster[0].must({"put", "lock", "ann", "--if-absent", "--json"}), "/version");
  const Ran taken = cluster[1].run({"put", "lock", "bob", "--if-absent"});
  CHECK(taken.code == 5);
  CHECK_FALSE(taken.err.empty());

  const std::string second =
      field(cluster[2].must({"put", "lock", "cy", "--if-version", first, "--json"}), "/version");
  CHECK(cluster[3].run({"put", "lock", "dee", "--if-version", first}).code == 5);
  CHECK(cluster[3].run({"delete", "lock", "--if-version", first}).code == 5);
  CHECK(cluster[0].must({"get", "lock"}) == "cy");

  cluster[1].must({"delete", "lock", "--if-version", second});
  CHECK(cluster[2].run({"get", "lock"}).code == 1);
  CHECK(cluster[2].run({"put", "lock", "eve", "--if-version", second}).code == 5);
  cluster[3].must({"put", "lock", "eve", "--if-absent"});
}

TEST_CASE("counters add up through any peers at once, and refuse what is no 64-bit integer") {
  Cluster cluster(4);
  std::vector<Job*> jobs;
  Values expected;
  for (size_t i = 0; i < 12; ++i) {
    jobs.push_back(&cluster.start({"incr", "n", "--timeout", "60s", "--node", cluster[i % 4].address()}));
    expected.insert(fmt::format("{}\n", i + 1));
  }
  Values sums;
  for (Job* job : jobs) sums.insert(job->finish().out);
  CHECK(sums == expected);

  CHECK(cluster[0].must({"incr", "n", "-20"}) == "-8\n");
  CHECK(field(cluster[1].must({"incr", "n", "10", "--json"}), "/value") == "2");
  for (const std::string value : {"many", "9223372036854775807"}) {
    cluster[2].must({"put", "n", value});
    CHECK(cluster[3].run({"incr", "n"}).code == 2);
    CHECK(cluster[3].must({"get", "n"}) == value);
  }
}

TEST_CASE("a value expires when its write or else its table says, and increments do not prolong it") {
  Cluster cluster(3);
  cluster[0].must({"table", "create", "brief", "--ttl", "1s"});
  cluster[0].must({"put", "k", "by its table", "--table", "brief"});
  cluster[0].must({"put", "long", "v", "--table", "brief", "--ttl", "1h"});
  cluster[0].must({"put", "k", "by itself", "--ttl", "1s"});
  cluster[0].must({"put", "forever", "v"});
  CHECK(field(cluster[1].must({"get", "forever", "--json"}), "/expires").empty());

  cluster[0].must({"incr", "window", "--ttl", "1h"});
  const std::string expires = field(cluster[1].must({"get", "window", "--json"}), "/expires");
  CHECK(expires > timestamp_in(58min));
  CHECK(expires < timestamp_in(61min));
  cluster[2].must({"incr", "window", "--ttl", "5h"});
  CHECK(field(cluster[1].must({"get", "window", "--json"}), "/expires") == expires);

  for (const char* table : {"brief", "default"}) {
    eventually("it expires", [&] { return cluster[1].run({"get", "k", "--table", table}).code == 1; });
  }
  CHECK(field(cluster[2].must({"scan", "--table", "brief"}), "/key") == "long");
  cluster[2].must({"put", "k", "anew", "--if-absent"});
}

TEST_CASE("tables keep their keys apart, and one that is dropped takes its keys with it") {
  Cluster cluster(3);
  CHECK(field(cluster[0].must({"table", "create", "list", "--ttl", "2h", "--json"}), "/ttl_seconds") ==
        "7200.0");
  cluster[0].must({"table", "create", "list", "--ttl", "2h"});
  CHECK(cluster[0].run({"table", "create", "list", "--conflicts", "keep"}).code == 2);
  CHECK(cluster[0].must({"table", "list"}) ==
        "NAME     PARTITION  SORT KEY  CONFLICTS  TTL  INDEXES\n"
        "default  hash       -         latest     -    -\n"
        "list     hash       -         latest     2h   -\n");

  cluster[1].must({"put", "k", "here", "--table", "list"});
  cluster[1].must({"put", "k", "there"});
  CHECK(cluster[2].must({"get", "k", "--table", "list"}) == "here");
  CHECK_MENTIONS(cluster[2].must({"locate", "k", "--table", "list"}), "successor");

  CHECK(cluster[2].run({"table", "drop", "default"}).code == 2);
  cluster[2].must({"table", "drop", "list"});
  for (const char* command : {"get", "locate"}) {
    const Ran gone = cluster[2].run({command, "k", "--table", "list"});
    CHECK(gone.code == 2);
    CHECK_MENTIONS(gone.err, "no table");
  }
  cluster[0].must({"table", "create", "list"});
  CHECK(cluster[1].run({"get", "k", "--table", "list"}).code == 1);
  CHECK(cluster[1].must({"get", "k"}) == "there");
  cluster.settle_with(3);
}

TEST_CASE("a get shows every sibling, and its context replaces just those") {
  Cluster cluster(3);
  cluster[0].must({"table", "create", "carts", "--conflicts", "keep"});
  const auto on_cart = [&](size_t peer, Words words) {
    words.insert(words.begin() + 1, {"ann", "--table", "carts"});
    return cluster[peer].run(std::move(words));
  };
  REQUIRE(on_cart(0, {"put", "milk"}).code == 0);
  REQUIRE(on_cart(1, {"put", "two\neggs"}).code == 0);

  const std::string json = on_cart(2, {"get", "--json"}).out;
  const std::string context = field(json, "/context");
  CHECK(Values{field(json, "/siblings/0"), field(json, "/siblings/1")} == Values{"milk", "two\neggs"});
  const Ran plain = on_cart(2, {"get"});
  CHECK(lines_in_any_order(plain.out) == Values{"milk", "two\\neggs"});
  CHECK_MENTIONS(plain.err, "2 siblings");
  CHECK_MENTIONS(plain.err, "--context " + context);
  CHECK(field(cluster[0].must({"scan", "--table", "carts"}), "/siblings") == field(json, "/siblings"));

  REQUIRE(on_cart(2, {"put", "unseen"}).code == 0);
  REQUIRE(on_cart(0, {"put", "merged", "--context", context}).code == 0);
  CHECK(lines_in_any_order(on_cart(1, {"get"}).out) == Values{"merged", "unseen"});

  const std::string later = field(on_cart(1, {"get", "--json"}).out, "/context");
  REQUIRE(on_cart(2, {"put", "last"}).code == 0);
  REQUIRE(on_cart(0, {"delete", "--context", later}).code == 0);
  CHECK(on_cart(1, {"get"}).out == "last");

  CHECK(on_cart(0, {"put", "v", "--context", "nonsense"}).code == 2);
  CHECK(on_cart(0, {"put", "v", "--if-absent"}).code == 2);
  CHECK(cluster[0].run({"put", "bob", "v", "--table", "carts", "--context", later}).code == 2);
  REQUIRE(on_cart(0, {"delete"}).code == 0);
  CHECK(on_cart(1, {"get"}).code == 1);
}

}  // namespace
}  // namespace gyre::test
