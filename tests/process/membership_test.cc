#include <algorithm>
#include <csignal>

#include <fmt/format.h>

#include "tests/process/filled.h"

namespace gyre::test {
namespace {

constexpr size_t kKeys = Filled::kKeys;

// Kills the last two of the first `count` peers, and returns a key that has lost its quorum.
std::string kill_two_of(Filled& cluster, size_t count) {
  Peer& first = cluster[count - 2];
  Peer& second = cluster[count - 1];
  const auto key = std::ranges::find_if(cluster.keys, [&](const std::string& each) {
    const std::string replicas = first.must({"locate", each, "--json"});
    return mentions(replicas, first.address() + '"') && mentions(replicas, second.address() + '"');
  });
  REQUIRE(key != cluster.keys.end());
  first.kill();
  second.kill();
  for (const Peer* peer : cluster.running()) {
    peer->await_death_of(first);
    peer->await_death_of(second);
  }
  return *key;
}

TEST_CASE("peers with one join list form one cluster, in whatever order they start") {
  Cluster cluster(0);
  Words list = {cluster.reserve().address(), cluster.reserve().address(), cluster.reserve().address()};
  for (const size_t index : {2, 0, 1}) {
    std::ranges::next_permutation(list);
    cluster[index].start({"--join", fmt::to_string(fmt::join(list, ","))});
    if (index != 2) continue;
    eventually("it says what it waits for",
               [&] { return mentions(cluster[2].run({"status", "--timeout", "100ms"}).err, "--join"); });
  }
  const Seen seen = cluster.settle();
  CHECK(seen.members[0].share + seen.members[1].share + seen.members[2].share == doctest::Approx(1));
  CHECK(std::ranges::count_if(cluster.running(),
                              [](Peer* peer) { return mentions(peer->log(), "founded"); }) == 1);
}

TEST_CASE("`status --wait` waits for a peer that has yet to start") {
  Cluster cluster(0);
  Peer& peer = cluster.reserve();
  CHECK(peer.run({"status", "--wait", "--timeout", "200ms"}).code == 3);
  Job& waiting = cluster.start({"status", "--wait", "--json", "--timeout", "60s", "--node", peer.address()});
  eventually("it finds nobody", [&] { return mentions(waiting.err(), "cannot reach"); });
  peer.start();
  CHECK(field(waiting.finish().out, "/settled") == "true");
}

TEST_CASE("killed peers restart as themselves, with their data and no join list") {
  Filled cluster(3);
  const Seen before = cluster.settle();
  for (Peer* peer : cluster.running()) peer->kill();
  for (const size_t index : {0, 1, 2}) cluster[index].start();
  cluster.check_whole();
  const Seen after = cluster.settle();
  CHECK(after.cluster == before.cluster);
  CHECK(after.members[0].id == before.members[0].id);
}

TEST_CASE("a peer that was stopped catches up on writes and deletes, with no reads to prompt it") {
  Filled cluster(3);
  cluster[2].job().child.signal(SIGINT);
  CHECK(cluster[2].job().finish().code == 0);
  cluster[0].must({"put", "missed", "news"});
  cluster[0].must({"delete", cluster.keys[0]});
  cluster[2].start();
  eventually("it has the write", [&] { return cluster[2].run({"get", "missed", "--local"}).out == "news"; });
  eventually("it has the delete",
             [&] { return cluster[2].run({"get", cluster.keys[0], "--local"}).code == 1; });
}

TEST_CASE("a joiner takes the share of its weight, and a leaver hands everything over and exits") {
  Filled cluster(5);
  const Peer& joiner = cluster.add({"--weight", "2"});
  cluster.check_whole();
  CHECK(cluster.settle().find(joiner.address())->share == doctest::Approx(2.0 / 7).epsilon(0.02));

  const std::string after = cluster[0].must({"leave", "--json"});
  CHECK(field(after, "/settled") == "true");
  CHECK_FALSE(mentions(after, cluster[0].address()));
  CHECK(cluster[0].job().finish().code == 0);
  cluster.check_whole();
}

TEST_CASE("`leave` goes to one peer only, and the last member cannot leave") {
  Cluster cluster(1);
  CHECK(cluster.run({"leave", "--node", cluster.reserve().address() + ',' + cluster[0].address()}).code == 2);
  CHECK(cluster[0].run({"leave"}).code == 2);
  CHECK(cluster[0].runs());
}

TEST_CASE("`remove` restores all copies, of a dead peer named by id and a live one named by port") {
  Filled cluster(5);
  const std::string id = cluster.settle().find(cluster[4].address())->id;
  CHECK(cluster[0].run({"remove", "nobody"}).code == 2);
  cluster[4].kill();
  cluster[0].must({"remove", id.substr(0, 8)});
  cluster.check_whole();

  cluster[3].must({"remove", fmt::to_string(cluster[3].port())});
  CHECK(cluster[3].job().finish().code == 0);
  cluster.check_whole();
}

TEST_CASE("a dead peer is evicted after a countdown, and returns as a new member") {
  Filled cluster(4);
  const std::string id = cluster.settle().find(cluster[3].address())->id;
  cluster[3].kill();
  cluster[0].await_death_of(cluster[3]);
  CHECK_MENTIONS(cluster[0].must({"status", "--wait"}), "evicted in ");

  cluster[0].must({"settings", "--evict-after", "1s"});
  cluster.check_whole();

  cluster[0].must({"settings", "--evict-after", "1h"});
  cluster[0].must({"delete", cluster.keys.back()});
  cluster[3].start();
  cluster.settle_with(3 * (kKeys - 1));
  CHECK(cluster.settle().find(cluster[3].address())->id != id);
  CHECK(cluster[3].run({"get", cluster.keys.back()}).code == 1);
}

TEST_CASE("a join and a leave finish while one peer is dead") {
  Filled cluster(5);
  cluster[4].kill();
  const Peer& joiner = cluster.add();
  CHECK(cluster.settle(1).find(joiner.address())->records > 0);
  cluster[1].must({"leave"});
  CHECK(cluster[1].job().finish().code == 0);
  cluster.settle(1);
  for (const Peer* peer : cluster.running()) check_all(*peer, cluster.keys);

  cluster[4].start();
  cluster.check_whole();
}

TEST_CASE("`leave` stops waiting at its timeout, and the move goes on at the new transfer rate") {
  Filled cluster(4);
  cluster[0].must({"settings", "--transfer-rate", "1KB"});
  const Ran impatient = cluster[3].run({"leave", "--timeout", "1500ms"});
  CHECK(impatient.code == 4);
  CHECK_MENTIONS(impatient.err, "moving data");
  CHECK(cluster[0].status().find(cluster[3].address())->role == "leaving");

  cluster[0].must({"settings", "--transfer-rate", "100MB"});
  CHECK(cluster[3].job().finish().code == 0);
  cluster.check_whole();
}

TEST_CASE("losing two peers is never a dead end") {
  for (const size_t count : {5, 3}) {
    CAPTURE(count);
    Filled cluster(count);
    const std::string cluster_id = cluster.settle().cluster;
    const std::string key = kill_two_of(cluster, count);

    const std::string status = cluster[0].must({"status", "--json"});
    const double share = std::stod(field(status, "/share_without_quorum"));
    CHECK((count == 3 ? share == doctest::Approx(1) : share > 0 && share < 1));
    const Ran get = cluster[0].run({"get", key, "--timeout", "1s"});
    const Ran put = cluster[0].run({"put", key, "refused", "--timeout", "1s"});
    CHECK(get.code == 3);
    CHECK(put.code == 3);
    CHECK(cluster[0].run({"scan", "--timeout", "1s"}).code == 3);
    for (const std::string& text : {get.err, put.err, cluster[0].must({"status"})}) {
      for (const char* part :
           {"% of the ring has no quorum", "restart", "--consistency one", "remove --force"}) {
        CHECK_MENTIONS(text, part);
      }
    }

    INFO("the first way out is --consistency one");
    CHECK(cluster[0].must({"get", key, "--consistency", "one"}) == value_for(key));
    cluster[0].must({"put", key, value_for(key), "--consistency", "one"});

    INFO("the second is to restart them");
    cluster[count - 2].start();
    cluster[count - 1].start();
    cluster.check_whole();

    INFO("the third is to remove them by force");
    kill_two_of(cluster, count);
    cluster[0].must({"remove", "--force", cluster[count - 2].address(), cluster[count - 1].address()});
    cluster.check_whole();
    cluster[0].must({"put", key, "accepted"});
    CHECK((cluster.settle().cluster != cluster_id) == (count == 3));
  }
}

TEST_CASE("settings belong to the cluster, and a change of replicas moves data") {
  Filled cluster(4, {"--evict-after", "2h", "--transfer-rate", "50MB"});
  CHECK(cluster[1].must({"settings"}) ==
        "replicas       3\nevict-after    2h\ntransfer-rate  50.0 MB a second\nrebalance      auto\n"
        "range-size     4.00 MB\n");
  CHECK(cluster[1].run({"settings", "--replicas", "0"}).code == 2);

  cluster[1].must({"settings", "--replicas", "2"});
  cluster.settle_with(2 * kKeys);
  const Peer& joiner = cluster.add({"--replicas", "5"});
  cluster.settle_with(2 * kKeys);
  const std::string settings = joiner.must({"settings", "--json"});
  CHECK(field(settings, "/replicas") == "2");
  CHECK(field(settings, "/transfer_bytes_per_second") == "50000000");
  check_all(joiner, cluster.keys);
}

TEST_CASE("every word of a dictionary survives a death, two joins, a leave and a crash of all peers") {
  const Words words = lines_of(cli::read_file("/usr/share/dict/words"));
  REQUIRE_MESSAGE(words.size() > 100'000, "install Debian's wamerican");
  Cluster cluster(5, {"--evict-after", "1h"});
  store_all(cluster[0], words);

  cluster[1].kill();
  cluster.add();
  cluster.add();
  cluster.settle(1);
  cluster[2].must({"leave"});
  cluster[2].job().finish();

  const std::vector<Peer*> survivors = cluster.running();
  for (Peer* peer : survivors) peer->kill();
  for (Peer* peer : survivors) peer->start();
  cluster[1].start();
  cluster.settle_with(3 * words.size());
  CHECK(cluster.running().size() == 6);
  for (const Peer* peer : cluster.running()) check_all(*peer, words);
}

}  // namespace
}  // namespace gyre::test
