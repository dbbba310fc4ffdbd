// What the peers put right by themselves, and the commands that look on.
#include <algorithm>

#include "tests/process/filled.h"

namespace gyre::test {
namespace {

TEST_CASE("`verify` and `repair` name a replica that is out of reach, and succeed once it is back") {
  Filled cluster(3);
  CHECK(cluster[0].must({"verify"}) == "Compared 1,500 records on 3 peers, and found 0 differences.\n");

  cluster[2].kill();
  for (const char* command : {"verify", "repair"}) {
    const Ran ran = cluster[0].run({command});
    CHECK(ran.code == 3);
    CHECK_MENTIONS(ran.out, cluster[2].address() + " was left out");
  }

  const Words keys = numbered_keys(5000);
  store_all(cluster[0], keys);
  cluster[2].start();
  eventually("a repair succeeds", [&] { return cluster[1].run({"repair"}).code == 0; });
  CHECK(lines_of(cluster[2].must({"scan", "--local"})).size() == keys.size());
  CHECK(field(cluster[2].must({"verify", "--json"}), "/records") == "15000");
}

TEST_CASE("a write at `one` with no replica in reach arrives later, even if its stand-in crashes") {
  Cluster cluster(4, {"--evict-after", "1h"});
  std::vector<Peer*> replicas = cluster.running();
  const std::string location = cluster[0].must({"locate", "k", "--json"});
  const auto outsider =
      std::ranges::find_if(replicas, [&](Peer* peer) { return !mentions(location, peer->address() + '"'); });
  Peer& stand_in = **outsider;
  replicas.erase(outsider);
  for (Peer* replica : replicas) replica->kill();
  for (Peer* replica : replicas) stand_in.await_death_of(*replica);

  CHECK(stand_in.run({"put", "k", "refused", "--timeout", "500ms"}).code == 3);
  stand_in.must({"put", "k", "hinted", "--consistency", "one"});
  stand_in.kill();
  stand_in.start();
  eventually("it reports the hint", [&] { return stand_in.status().total(&Member::hints) > 0; });

  for (Peer* replica : replicas) replica->start();
  for (Peer* replica : replicas) {
    eventually("the replica has it", [&] { return replica->run({"get", "k", "--local"}).out == "hinted"; });
  }
  eventually("the hint is gone", [&] { return cluster.settle().total(&Member::hints) == 0; });
}

TEST_CASE("deleted and expired records give their space back unread, once no member is missing") {
  Filled cluster(3);
  const uint64_t bytes_before = cluster.settle().total(&Member::bytes);
  const std::string value(10'000, 'v');
  const Words deleted = {"a", "b", "c"};
  for (const std::string& key : deleted) cluster[0].must({"put", key, value, "--consistency", "all"});

  cluster[2].kill();
  for (const std::string& key : deleted) cluster[0].must({"delete", key});
  for (const char* key : {"x", "y", "z"}) cluster[1].must({"put", key, value, "--ttl", "1s"});
  eventually("`status` says what the purge waits for", [&] {
    return std::ranges::any_of(lines_of(cluster[0].must({"status"})), [&](const std::string& line) {
      return mentions(line, "urg") && mentions(line, cluster[2].address());
    });
  });
  CHECK(cluster[0].status().find(cluster[0].address())->tombstones >= deleted.size());

  cluster[2].start();
  eventually("nothing of them is left", [&] {
    const Seen seen = cluster.settle();
    return seen.total(&Member::tombstones) == 0 && seen.total(&Member::bytes) == bytes_before;
  });
  for (const std::string& key : deleted)
    CHECK(cluster[2].run({"get", key, "--consistency", "all"}).code == 1);
  cluster.check_whole();
}

}  // namespace
}  // namespace gyre::test
