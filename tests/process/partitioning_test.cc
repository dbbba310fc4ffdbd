#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fnmatch.h>

#include "tests/process/filled.h"

namespace gyre::test {
namespace {

struct Example {
  std::string command;
  std::string output;
};

std::vector<Example> examples_in(const std::string& page) {
  std::vector<Example> examples;
  bool inside = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      examples.push_back({line.substr(2)});
    } else if (inside && line.starts_with("> ")) {
      examples.back().command += '\n' + line.substr(2);
    } else if (inside) {
      examples.back().output += line + '\n';
    }
  }
  return examples;
}

// Columns are as wide as what is in them, so white space does not count.
bool reads_like(std::string text, std::string pattern) {
  for (std::string* each : {&text, &pattern})
    std::erase_if(*each, [](char c) { return c == ' ' || c == '\n'; });
  boost::replace_all(pattern, "…", "*");
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

TEST_CASE("the examples in docs/partitioning.md give what it says") {
  Cluster cluster(6, {"--evict-after", "1h"});
  cluster.environment.push_back("GYRE_NODE=" + cluster[0].address());
  // In two steps, since one peer's port may have another's example port in it.
  std::string page = cli::read_file(GYRE_DOCS "/partitioning.md");
  for (size_t n = 0; n < 6; ++n)
    boost::replace_all(page, std::to_string(7001 + n), fmt::format("<peer {}>", n));
  for (size_t n = 0; n < 6; ++n)
    boost::replace_all(page, fmt::format("<peer {}>", n), std::to_string(cluster[n].port()));

  const std::vector<Example> examples = examples_in(page);
  REQUIRE(examples.size() > 20);
  for (const Example& example : examples) {
    const Ran ran = cluster.shell(example.command);
    REQUIRE_MESSAGE(ran.code == 0, example.command, "\n", ran.err);
    CHECK_MESSAGE(reads_like(ran.out, example.output), example.command, "\n", ran.out);
  }
}

TEST_CASE("under manual rebalancing nothing moves until a plan is committed, and a move can be taken back") {
  Filled cluster(4);
  const Peer& peer = cluster[0];
  peer.must({"settings", "--rebalance", "manual", "--transfer-rate", "1KB"});
  CHECK(peer.must({"plan"}) == "Nothing is staged.\n");

  const Peer& joiner = cluster.add();
  eventually("the join is staged",
             [&] { return field(peer.must({"status", "--json"}), "/staged") == "true"; });
  CHECK_MENTIONS(peer.must({"status", "--wait"}), "`gyre plan` shows them");
  const std::string first = peer.must({"plan", "--json"});
  CHECK(field(first, "/changes") == fmt::format(R"(["{} joins."])", joiner.address()));
  CHECK(std::stoi(field(first, "/bytes_to_move")) > 0);

  CHECK_MENTIONS(cluster[3].must({"leave"}), "Staged the leave");
  const Ran stale = peer.run({"commit", field(first, "/plan")});
  CHECK(stale.code == 2);
  CHECK_MENTIONS(stale.err, "out of date");
  CHECK(peer.status().find(joiner.address())->records == 0);

  const auto begin_commit = [&]() -> Job& {
    const std::string plan = field(peer.must({"plan", "--json"}), "/plan");
    Job& commit = cluster.start({"commit", plan, "--node", peer.address()});
    eventually("the move runs", [&] { return mentions(peer.must({"plan"}), "A move is running"); });
    return commit;
  };
  Job& cancelled = begin_commit();
  CHECK_MENTIONS(peer.must({"cancel"}), "stay staged");
  CHECK_MENTIONS(cancelled.finish().err, "taken back");
  CHECK(peer.status().find(cluster[3].address())->role == "member");

  CHECK_MENTIONS(peer.must({"remove", cluster[2].address()}), "Staged the removal");
  Job& hurried = begin_commit();
  peer.must({"settings", "--transfer-rate", "100MB"});
  CHECK(hurried.finish().code == 0);
  CHECK(cluster[2].job().finish().code == 0);
  cluster.check_whole();
}

TEST_CASE("weight, leave and remove stop waiting once their change is cancelled, or comes to be staged") {
  Filled cluster(5);
  const Peer& peer = cluster[0];
  peer.must({"settings", "--transfer-rate", "1KB"});
  const auto status = [&] { return peer.must({"status", "--json"}); };

  // All three wait behind a slow move.
  const auto ask = [&] {
    cluster.start({"weight", peer.address(), "2", "--node", peer.address()});
    eventually("the move runs", [&] { return !field(status(), "/move").empty(); });
    const std::array jobs{&cluster.start({"weight", cluster[1].address(), "1.5", "--node", peer.address()}),
                          &cluster.start({"leave", "--node", cluster[2].address()}),
                          &cluster.start({"remove", cluster[3].address(), "--node", peer.address()})};
    eventually("all three are agreed", [&] {
      const Seen seen = peer.status();
      return mentions(status(), R"("weight":1.5)") && seen.find(cluster[2].address())->role == "leaving" &&
             seen.find(cluster[3].address())->role == "leaving";
    });
    return jobs;
  };

  const auto cancelled = ask();
  CHECK_MENTIONS(peer.must({"cancel"}), "Cancelled");
  for (Job* job : cancelled) {
    const Ran ran = job->finish();
    CHECK(ran.code == 7);
    CHECK_MENTIONS(ran.err, "the change was cancelled");
  }

  const auto staged = ask();
  peer.must({"settings", "--rebalance", "manual", "--transfer-rate", "100MB"});
  for (Job* job : staged) {
    const Ran ran = job->finish();
    CHECK(ran.code == 0);
    CHECK_MENTIONS(ran.out, "Rebalancing is manual, so nothing has moved yet.");
  }
}

TEST_CASE("a weight takes effect by itself, and a pin outlives its peer") {
  Filled cluster(4);
  const Peer& peer = cluster[0];
  peer.must({"weight", cluster[1].address(), "0.5"});
  CHECK(peer.status().find(cluster[1].address())->share < 0.2);

  const Ran single = peer.run({"spread", "[a,b]", "--buckets", "2"});
  CHECK(single.code == 2);
  CHECK_MENTIONS(single.err, "--sort-key");

  peer.must({"put", "[a,b]", "one key"});
  const std::string pinned = peer.must({"pin", "[a,b]", "--to", cluster[3].address(), "--json"});
  CHECK(field(pinned, "/ranges/0/key") == "[a,b]");
  CHECK(cluster[3].must({"get", "[a,b]", "--local"}) == "one key");

  cluster[3].kill();
  peer.await_death_of(cluster[3]);
  CHECK_MENTIONS(peer.must({"remove", cluster[3].address()}), "which is gone");
  CHECK_FALSE(field(peer.must({"locate", "[a,b]", "--json"}), "/replicas/2").empty());
  CHECK(peer.must({"get", "[a,b]", "--consistency", "all"}) == "one key");
  peer.must({"table", "create", "other"});
  CHECK(peer.must({"unpin", "[a,b]", "--table", "other"}) == "'[a,b]' is not pinned in the table 'other'.\n");
  CHECK(peer.must({"unpin", "[a,b]", "c", "d"}) ==
        "Unpinned '[a,b]'. 2 keys are not pinned in the table 'default'.\n");
  CHECK(field(peer.must({"ring", "--json"}), "/ranges") == "[]");
}

}  // namespace
}  // namespace gyre::test
