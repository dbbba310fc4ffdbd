// `gyre bench` on a real peer.
#include <csignal>

#include "cli/bench/records.h"
#include "tests/process/harness.h"

namespace gyre::test {
namespace {

// Twenty operations, which are all begun however slow the machine is.
Words brief_bench(const Words& more) {
  Words words = {"bench",      "--records", "30",        "--rate", "1000",
                 "--duration", "20ms",      "--timeout", "60s",    "--json"};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

TEST_CASE("every workload of a benchmark runs, and leaves the tables as they were") {
  Cluster cluster(1);
  const std::string key = cli::bench::Records::key(0);
  cluster[0].must({"put", key, "mine"});
  const std::string tables = cluster[0].must({"table", "list"});
  for (const auto& [workload, kind] : std::vector<std::pair<std::string, std::string>>{
           {"a", "update"}, {"d", "read"}, {"e", "scan"}, {"f", "read_modify_write"}}) {
    const std::string report = cluster[0].must(brief_bench({"--workload", workload}));
    CHECK(field(report, "/operations") == "20");
    CHECK(field(report, "/failed") == "0");
    CHECK(!field(report, "/kinds/" + kind + "/p99_ms").empty());
  }

  Job& endless = cluster.start({"bench", "--records", "30", "--concurrency", "2", "--duration", "1h",
                                "--timeout", "60s", "--node", cluster[0].address()});
  eventually("it tells of its progress", [&] { return mentions(endless.err(), "operations"); });
  endless.child.signal(SIGINT);
  const Ran ended = endless.finish();
  CHECK(ended.code == 0);
  CHECK_MENTIONS(ended.out, "until it was interrupted");

  CHECK(cluster[0].must({"table", "list"}) == tables);
  CHECK(cluster[0].must({"get", key}) == "mine");
}

TEST_CASE("a benchmark reuses only a table that it kept, and notices wrong and missing values there") {
  Cluster cluster(1);
  const Peer& peer = cluster[0];
  const Ran refused = peer.run(brief_bench({"--keep", "default"}));
  CHECK(refused.code == 2);
  CHECK_MENTIONS(refused.err, "not made by `gyre bench`");
  CHECK(peer.must({"scan"}).empty());

  const Words reading = brief_bench({"--keep", "kept", "--workload", "get"});
  CHECK(field(peer.must(reading), "/load_seconds") != "null");
  CHECK(field(peer.must(reading), "/load_seconds") == "null");
  const Ran misfit = peer.run(brief_bench({"--keep", "kept", "--value-size", "1KB"}));
  CHECK(misfit.code == 2);
  CHECK_MENTIONS(misfit.err, "--records 30 --value-size 100B");

  const std::string hottest = cli::bench::Records::key(0);
  for (const auto& [damage, outcome] : std::vector<std::pair<Words, std::string>>{
           {{"put", hottest, std::string(100, 'x'), "--table", "kept"}, "failed"},
           {{"delete", hottest, "--table", "kept"}, "not_found"}}) {
    peer.must(damage);
    const Ran ran = peer.run(reading);
    CHECK(ran.code == 7);
    CHECK_MENTIONS(ran.err, hottest);
    CHECK(field(ran.out, "/errors/" + outcome) == field(ran.out, "/failed"));
  }
}

}  // namespace
}  // namespace gyre::test
