// The memory that import and export take in the CLI, and an aggregate against SQLite's, on three real peers
// with documents of about 200 bytes. `--test-case` picks one case. GYRE_DOCUMENTS sets how many there are.
#include "bench/orders.h"

namespace gyre::test::orders {
namespace {

TEST_SUITE_BEGIN("documents");

constexpr size_t kRuns = 5;

TEST_CASE("import") {
  const uint64_t count = document_count();
  for (const uint64_t part : {count / 10, count}) {
    Cluster cluster(3);
    print_rate("Import", part, import_documents(cluster, part));
    if (part < count) continue;
    const Cost exported = cost_of(cluster, {"export"});
    CHECK(static_cast<uint64_t>(std::ranges::count(exported.output, '\n')) == count);
    print_rate("Export", count, exported);
    print_rate("Export as CSV", count, cost_of(cluster, {"export", "--format", "csv"}));
  }
  Cluster cluster(3);
  for (const char* name : {"customer", "price"}) cluster[0].must({"index", "create", name, "--field", name});
  print_rate("Import with two local indexes", count, import_documents(cluster, count));
}

// Both sides are timed as whole processes, with their data in the page cache.
TEST_CASE("aggregate") {
  Cluster cluster(3);
  import_documents(cluster, document_count());
  cluster.write(
      "load.sql",
      "CREATE TABLE orders(doc TEXT);\n.mode ascii\n.separator \\037 \\n\n.import orders.jsonl orders\n");
  cluster.write(
      "sum.sql",
      "SELECT json_extract(doc, '$.region'), count(*), sum(json_extract(doc, '$.quantity')) FROM orders "
      "WHERE json_extract(doc, '$.price') < 500 GROUP BY 1 ORDER BY 1;");
  REQUIRE(cluster.shell("sqlite3 -bail orders.db < load.sql").code == 0);

  std::vector<double> ours;
  std::vector<double> theirs;
  while (ours.size() < kRuns) {
    const Cost cost =
        cost_of(cluster, {"aggregate", "--where", "price<500", "--group-by", "region", "--sum", "quantity"});
    ours.push_back(cost.seconds);
    const Stopwatch watch;
    cli::Child sqlite({.words = {"/usr/bin/sqlite3", "orders.db"},
                       .directory = cluster.path(),
                       .input = cluster.path() / "sum.sql",
                       .output = cluster.path() / "sums"});
    spin_until([&] { return sqlite.exit_code().has_value(); });
    theirs.push_back(watch.seconds());

    std::string rows;
    for (const std::string& line : lines_of(cost.output))
      rows += fmt::format("{}|{}|{}\n", field(line, "/group"), field(line, "/count"), field(line, "/sum"));
    REQUIRE(rows == cli::read_file(cluster.path() / "sums"));
  }
  fmt::print(
      "A filtered, grouped aggregate of {} documents, at the median of {}: {:.3f} s (the first {:.3f} s), "
      "and SQLite {:.3f} s, so {:.1f} times as fast\n",
      document_count(), kRuns, median(ours), ours.front(), median(theirs), median(theirs) / median(ours));
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::orders
