// Times import, queries, aggregates and export on three real peers, with documents of about 200 bytes. Each
// case prints its figures; `--test-case` picks one. GYRE_DOCUMENTS sets how many there are.
#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "base/random.h"
#include "bench/measure.h"
#include "cli/output.h"
#include "client/client.h"

namespace gyre::test {
namespace {

constexpr uint64_t kResults = 10;  // Of each indexed query.
constexpr size_t kSamples = 2000;
constexpr size_t kRuns = 5;

uint64_t document_count() {
  const std::string given = cli::variable("GYRE_DOCUMENTS");
  return given.empty() ? 1'000'000 : std::stoull(given);
}

std::string key_of(uint64_t number) { return fmt::format("order:{:08}", number); }

// Each customer has kResults orders, and they come in no useful order.
std::string customer_of(uint64_t number) {
  return fmt::format("c{:016x}", token_of(std::to_string(number / kResults)));
}

void write_documents(const Sandbox& sandbox, uint64_t count) {
  std::ofstream file(sandbox.path() / "orders.jsonl");
  Random random(1);
  for (uint64_t number = 0; number < count; ++number) {
    file << fmt::format(
        R"({{"id":"{}","customer":"{}","region":"region-{:02}","price":{}.{:02},"quantity":{},)"
        R"("address":{{"city":"City {:04}","zip":{}}},"tags":["new","gift"],"note":"{:016x}"}})"
        "\n",
        key_of(number), customer_of(number), random.below(20), random.below(1000), random.below(100),
        1 + random.below(9), random.below(5000), 10'000 + random.below(90'000), random.next());
  }
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double peak_megabytes(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024 / 1e6;
}

struct Cost {
  double seconds = 0;
  double megabytes = 0;
  std::string output;
};

Cost cost_of(Cluster& cluster, Words command) {
  command.insert(command.end(), {"--node", cluster[0].address()});
  const Stopwatch watch;
  Job& job = cluster.start(command);
  Cost cost;
  for (; !job.child.exit_code(); std::this_thread::sleep_for(2ms))
    cost.megabytes = std::max(cost.megabytes, peak_megabytes(job.child.pid()));
  cost.seconds = watch.seconds();
  REQUIRE_MESSAGE(job.child.exit_code() == 0, job.err());
  cost.output = job.out();
  return cost;
}

Cost import_documents(Cluster& cluster, uint64_t count) {
  write_documents(cluster, count);
  return cost_of(cluster, {"import", "orders.jsonl", "--key-field", "id"});
}

void print_rate(std::string_view title, uint64_t count, const Cost& cost) {
  fmt::print("{}: {} documents in {:.2f} s, {:.0f} a second, with at most {:.1f} MB in the CLI\n", title,
             count, cost.seconds, static_cast<double>(count) / cost.seconds, cost.megabytes);
}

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

// Gets and queries take turns, one at a time and through one peer.
void time_queries(const Peer& peer, uint64_t count, std::string_view kind, Plan::Access access) {
  Client client({peer.address()});
  Random random(count);
  std::vector<double> gets;
  std::vector<double> queries;
  while (gets.size() < kSamples) {
    Request get{Get{key_of(random.below(count))}};
    Request query{
        Scan{{.where = {parse_where("customer=" + customer_of(random.below(count - count % kResults)))}}}};
    const Stopwatch watch;
    const Reply got = client.send(std::move(get));
    gets.push_back(watch.seconds());
    const Reply found = client.send(std::move(query));
    queries.push_back(watch.seconds() - gets.back());

    REQUIRE_MESSAGE((got.outcome == Outcome::done && found.outcome == Outcome::done), got.error, found.error);
    const Page& page = std::get<Page>(found.result);
    REQUIRE((page.entries.size() == kResults && page.cursor.empty() && page.plan.access == access));
  }
  fmt::print(
      "{} documents, {} index: a query for {} takes {:.0f} us at the median and a get {:.0f} us, so {:.1f} "
      "times as long\n",
      count, kind, kResults, median(queries) * 1e6, median(gets) * 1e6, median(queries) / median(gets));
}

TEST_CASE("query") {
  for (const uint64_t count : {document_count() / 10, document_count()}) {
    Cluster cluster(3);
    import_documents(cluster, count);
    for (const bool global : {false, true}) {
      const char* kind = global ? "global" : "local";
      Words create = {"index", "create", kind, "--field", "customer"};
      if (global) create.emplace_back("--global");
      fmt::print("{} documents, {} index: built in {:.2f} s\n", count, kind,
                 cost_of(cluster, create).seconds);
      time_queries(cluster[0], count, kind, global ? Plan::Access::global_index : Plan::Access::local_index);
      cluster[0].must({"index", "drop", kind});
    }
  }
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

}  // namespace
}  // namespace gyre::test
