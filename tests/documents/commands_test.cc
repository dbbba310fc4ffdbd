#include <fmt/format.h>

#include "tests/documents/answers.h"

namespace gyre::test {
namespace {

TEST_CASE("a sort key names one record of a key, and orders them") {
  Cluster cluster(3);
  const Peer& peer = cluster[0];
  const Words table = {"--table", "readings"};
  CHECK(field(peer.must({"table", "create", "readings", "--sort-key", "number", "--json"}), "/sort_key") ==
        "number");
  const Words sorts = {"-9223372036854775808", "-2.5", "9", "10", "9223372036854775806",
                       "9223372036854775807"};
  for (const std::string& sort : sorts) cluster[1].must(Words{"put", "s1", "1", "--sort", sort} + table);
  peer.must(Words{"put", "s2", "1", "--sort", "9"} + table);

  CHECK(column(peer.must(Words{"scan", "s1"} + table), {"/sort"}) == sorts);
  CHECK(column(peer.must(Words{"scan", "s1", "--from", "-2.5", "--to", "10", "--reverse"} + table),
               {"/sort"}) == Words{"9", "-2.5"});
  CHECK(peer.must(Words{"incr", "s1", "4", "--sort", "9.0"} + table) == "5\n");
  CHECK(column(peer.must(Words{"get", "s1", "--sort", "9", "--json"} + table), {"/sort", "/value"}) ==
        Words{"9|5"});
  peer.must(Words{"delete", "s1", "--sort", "9"} + table);
  CHECK(peer.run(Words{"get", "s1", "--sort", "9"} + table).code == 1);
  CHECK(peer.must(Words{"get", "s2", "--sort", "9"} + table) == "1");

  for (const Words& wrong : {Words{"get", "s1"} + table, Words{"get", "s1", "--sort", "x"} + table,
                             Words{"get", "s1", "--sort", "1"}, Words{"scan", "s1", "--from", "x"} + table,
                             Words{"query", "--where", "price"}, Words{"query", "--cursor", "zz"},
                             Words{"aggregate", "--sum", ""}, Words{"index", "create", "i"}})
    CHECK_MESSAGE(peer.run(wrong).code == 2, fmt::to_string(fmt::join(wrong, " ")));
}

TEST_CASE("queries and aggregates show what was asked, and indexes say what they leave out") {
  Cluster cluster(5);
  const Peer& peer = cluster[0];
  peer.must({"import", "-"},
            R"([{"id":"a","zip":12345,"tags":["x","y"],"unit price":19.90,"at":{"city":"Bern"}},
                                {"id":"b","zip":"12345","tags":["y"],"unit price":0.1},
                                {"id":"c","unit price":5000}])");
  peer.must({"put", "d", "not JSON"});
  CHECK(peer.must({"index", "create", "zips", "--field", "zip", "--global"}) == "The index zips is ready.\n");
  CHECK(field(peer.must({"index", "create", "tags", "--field", "tags", "--json"}), "/ready") == "true");

  const auto keys = [&](const Words& options) {
    return in_order(column(peer.must(Words{"query"} + options), {"/key"}));
  };
  CHECK(keys({"--where", "zip=12345"}) == Words{"a", "b"});
  CHECK(keys({"--where", "zip=\"12345\""}) == Words{"b"});
  CHECK(keys({"--where", "tags=y", "--where", "unit price<1"}) == Words{"b"});
  CHECK(column(peer.must({"query", "--where", "tags=x", "--fields", "unit price, at.city"}), {"/value"}) ==
        Words{R"({"unit price":19.90,"at":{"city":"Bern"}})"});

  const Ran sums = peer.run({"aggregate", "--group-by", "tags", "--sum", "unit price", "--min", "id"});
  CHECK(lines_of(sums.out) == Words{R"({"group":null,"count":2,"sum":5000,"min":"c"})",
                                    R"({"group":"x","count":1,"sum":19.9,"min":"a"})",
                                    R"({"group":"y","count":2,"sum":20,"min":"a"})"});
  CHECK_MENTIONS(sums.err, "1 record is not JSON");
  const Ran gaps = peer.run({"aggregate", "--sum", "zip", "--max", "Zip"});
  CHECK(column(gaps.out, {"/sum", "/max"}) == Words{"12345|null"});
  CHECK_MENTIONS(gaps.err, "Some values of 'zip' are not numbers");
  CHECK_MENTIONS(gaps.err, "None of these records has the field 'Zip'");
  CHECK_MENTIONS(peer.run({"aggregate", "--group-by", "Zip"}).err, "has a value in the field 'Zip'");
  for (const char* command : {"query", "aggregate"}) {
    CHECK_MENTIONS(peer.run({command, "--where", "unit price>.5"}).err, "'.5' is not a number");
    CHECK_MENTIONS(peer.run({command, "--where", "Zip=12345"}).err, "case-sensitive");
  }
  CHECK(peer.must({"aggregate", "--count", "--where", "zip=0"}) == "{\"group\":null,\"count\":0}\n");

  CHECK(column(peer.must({"index", "list", "--json"}),
               {"/name", "/global", "/records", "/lacking", "/not_json"}) ==
        Words{"zips|true|4|1|1", "tags|false|4|1|1"});
  CHECK(column(peer.must({"table", "list", "--json"}), {"/name"}) == Words{"default"});
  CHECK_MENTIONS(peer.must({"query", "--where", "zip=12345", "--explain"}), "the global index zips");

  const std::string replicas = peer.must({"locate", "a", "--json"});
  const std::string plan = peer.must({"query", "--key", "a", "--where", "tags=x", "--explain", "--json"});
  CHECK_FALSE(field(plan, "/peers/1").empty());
  for (const Peer* each : cluster.running()) {
    if (each != &peer && mentions(plan, each->address())) CHECK_MENTIONS(replicas, each->address());
  }
}

TEST_CASE("a cursor goes on through a peer that has joined since, and through a router") {
  Cluster cluster(3);
  std::string csv = "id,n,third\n";
  Words all;
  Words thirds;
  for (int n = 0; n < 600; ++n) {
    csv += fmt::format("k{0},{0},{1}\n", n, n % 3);
    all.push_back(fmt::format("k{}", n));
    if (n % 3 == 0) thirds.push_back(all.back());
  }
  cluster[0].must({"import", "-"}, csv);
  cluster[0].must({"index", "create", "n", "--field", "n"});
  cluster[0].must({"index", "create", "third", "--field", "third", "--global"});

  const std::vector<Words> commands = {
      {"scan"}, {"query", "--order-by", "n"}, {"query", "--where", "third=0"}};
  std::vector<Ran> starts;
  starts.reserve(commands.size());
  for (const Words& command : commands) starts.push_back(cluster[0].run(command + Words{"--limit", "70"}));
  cluster.add();
  cluster.settle();
  const Peer& router = cluster.add({"--router"});
  eventually("the router serves", [&] { return router.run({"get", "k0"}).code == 0; });

  const auto keys = [&](size_t index) {
    return column(starts[index].out +
                      page_by_page(cluster, commands[index], 25 * (3 - index), cursor_in(starts[index])),
                  {"/key"});
  };
  CHECK(in_order(keys(0)) == in_order(all));
  CHECK(keys(1) == all);
  CHECK(in_order(keys(2)) == in_order(thirds));
  const Seen seen = router.status();
  CHECK(seen.find(router.address())->role == "router");
  CHECK(seen.find(router.address())->records == 0);
}

TEST_CASE("with no quorum, a query, an aggregate and an export fail, and give no shorter answer") {
  Cluster cluster(3);
  cluster[0].must({"put", "k", R"({"n":1})"});
  cluster[0].must({"index", "create", "n", "--field", "n"});
  cluster[1].kill();
  cluster[2].kill();
  for (const Words& command :
       {Words{"query", "--where", "n=1"}, Words{"aggregate"}, Words{"export", "--format", "csv"}}) {
    const Ran ran = cluster[0].run(command + Words{"--timeout", "500ms"});
    CHECK(ran.code == 3);
    CHECK(ran.out.empty());
  }
  const Ran listed = cluster[0].run({"index", "list", "--json", "--timeout", "2s"});
  CHECK(listed.code == 3);
  CHECK(column(listed.out, {"/name", "/records"}) == Words{"n|"});
}

}  // namespace
}  // namespace gyre::test
