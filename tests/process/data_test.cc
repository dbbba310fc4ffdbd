#include <algorithm>
#include <set>

#include "tests/process/harness.h"
#include "tests/process/redis.h"
#include "tests/process/socket.h"
#include "wire/request.h"

namespace gyre::test {
namespace {

using namespace std::string_literals;

Words scanned_keys(const std::string& output) {
  Words keys = lines_of(output);
  for (std::string& key : keys) key = field(key, "/key");
  std::ranges::sort(keys);
  return keys;
}

TEST_CASE("any peer puts, gets and deletes any key") {
  Cluster cluster(5);
  for (size_t i = 0; i < 5; ++i) {
    const std::string key = fmt::format("café {}", i);
    CHECK(cluster[i].must({"put", key, "old"}).empty());
    const std::string version = field(cluster[(i + 1) % 5].must({"put", key, "new", "--json"}), "/version");
    for (Peer* peer : cluster.running()) CHECK(peer->must({"get", key}) == "new");

    const std::string json = cluster[i].must({"get", key, "--json"});
    CHECK(field(json, "/key") == key);
    CHECK(field(json, "/value") == "new");
    CHECK(field(json, "/version") == version);

    cluster[(i + 2) % 5].must({"delete", key});
    const Ran gone = cluster[(i + 3) % 5].run({"get", key});
    CHECK(gone.code == 1);
    CHECK(gone.out.empty());
    CHECK_MENTIONS(gone.err, "no such key");
  }
  CHECK(cluster[0].run({"delete", "never there"}).code == 0);
}

TEST_CASE("keys and values may hold any bytes") {
  Cluster cluster(3);
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const std::string key = every_byte.substr(1);  // No argument can hold a zero.
  cluster[0].must({"put", key}, every_byte);
  CHECK(cluster[1].must({"get", key}) == every_byte);

  cluster[0].must({"put", "\xff"}, "\0\xfe"s);
  const std::string json = cluster[2].must({"scan", "--prefix", "\xff"});
  CHECK(field(json, "/key_base64") == "/w==");
  CHECK(field(json, "/value_base64") == "AP4=");

  for (const std::string value : {"", "-5", "status", "[a,b]", "a=b", "two\nlines\n"}) {
    cluster[0].must({"put", "odd", value}, "not from standard input");
    CHECK(cluster[1].must({"get", "odd"}) == value);
  }
  for (const std::string word : {"--json", "++"}) {
    cluster[0].must({"put", "--", word, word});
    CHECK(cluster[1].must({"get", "--", word}) == word);
  }
  CHECK(cluster[0].run({"put", "odd", "++"}).code == 2);
  CHECK_MENTIONS(cluster[0].run({"get", "\x1b[2J"}).err, "\\x1b[2J");
}

TEST_CASE("keys and values are taken up to their limits and no further") {
  Cluster cluster(3);
  const std::string key(kMaxKeyBytes, 'k');
  const std::string value(kMaxValueBytes, 'v');
  cluster[0].must({"put", key, "--timeout", "60s"}, value);
  CHECK((cluster[1].must({"get", key, "--timeout", "60s"}) == value));

  CHECK(cluster[0].run({"put", key + 'k', "v"}).code == 2);
  CHECK(cluster[0].run({"put", "", "v"}).code == 2);
  CHECK(cluster[0].run({"put", "big"}, value + 'v').code == 2);
  CHECK(cluster[0].run({"put", "k", "v", "--table", "other"}).code == 2);
  const Ran endless = cluster.shell(fmt::format("gyre put big --node {} </dev/zero", cluster[0].port()));
  CHECK(endless.code == 2);
  CHECK_MENTIONS(endless.err, "8 MiB");
  CHECK(cluster[0].run({"get", "big"}).code == 1);
}

TEST_CASE("a full disk under standard output is an error, and a closed pipe is not") {
  Cluster cluster(1);
  cluster[0].must({"put", "big"}, std::string(kMiB, 'v'));
  const std::string get = fmt::format("gyre get big --node {}", cluster[0].port());

  const Ran full = cluster.shell(get + " >/dev/full");
  CHECK(full.code == 7);
  CHECK_MENTIONS(full.err, "standard output");
  CHECK(cluster.shell(fmt::format("({}; echo $? >&2) | head -c1", get)).err == "0\n");
}

TEST_CASE("a scan lists each key once, within its bounds, and goes on through any peer") {
  Cluster cluster(5);
  Words keys = numbered_keys(300);
  store_all(cluster[0], keys);
  cluster[1].must({"delete", keys.back()});
  keys.pop_back();

  CHECK(scanned_keys(cluster[2].must({"scan"})) == keys);
  CHECK(scanned_keys(cluster[3].must({"scan", "--prefix", "key:001"})) == Words(&keys[10], &keys[20]));
  CHECK(scanned_keys(cluster[4].must({"scan", "--from", keys[5], "--to", keys[8]})) ==
        Words(&keys[5], &keys[8]));

  const Ran first = cluster[0].run({"scan", "--limit", "100"});
  CHECK(lines_of(first.out).size() == 100);
  const std::string cursor = lines_of(first.err.substr(first.err.rfind(' ') + 1)).at(0);
  CHECK(scanned_keys(first.out + cluster[1].must({"scan", "--cursor", cursor})) == keys);
  CHECK(cluster[0].run({"scan", "--cursor", "nonsense"}).code == 2);

  cluster.settle_with(3 * keys.size());
  std::multiset<std::string> copies;
  for (Peer* peer : cluster.running()) {
    for (const std::string& key : scanned_keys(peer->must({"scan", "--local"}))) copies.insert(key);
  }
  CHECK(std::ranges::all_of(keys, [&](const std::string& key) { return copies.count(key) == 3; }));
}

TEST_CASE("a peer that holds no copy forwards to the successor that `locate` names") {
  Cluster cluster(5);
  const std::string location = cluster[0].must({"locate", "hello", "--json"});
  CHECK(field(location, "/token") == "cbd8a7b341bd9b02");
  const std::string successor = field(location, "/replicas/0");
  cluster[0].must({"put", "hello", "world", "--consistency", "all"});

  int holders = 0;
  for (Peer* peer : cluster.running()) {
    const bool holds = mentions(field(location, "/replicas"), '"' + peer->address() + '"');
    holders += holds ? 1 : 0;
    CHECK(peer->run({"get", "hello", "--local"}).code == (holds ? 0 : 1));

    const Ran traced = peer->run({"put", "hello", "world", "--trace", "--json"});
    CHECK(field(traced.out, "/trace/0/peer") == peer->address());
    CHECK(field(traced.out, "/trace/0/part") == (holds ? "coordinated" : "forwarded"));
    if (holds) continue;
    CHECK_MENTIONS(traced.err,
                   fmt::format("{} forwarded\ntrace: {} coordinated", peer->address(), successor));
  }
  CHECK(holders == 3);
}

TEST_CASE("with a replica dead, `all` fails while `quorum` and `one` go on") {
  Cluster cluster(3);
  cluster[0].must({"put", "k", "first", "--consistency", "all"});
  cluster[2].kill();
  cluster[0].await_death_of(cluster[2]);

  CHECK(cluster[0].run({"put", "k", "refused", "--consistency", "all", "--timeout", "1s"}).code == 3);
  CHECK(cluster[0].run({"get", "k", "--consistency", "all", "--timeout", "1s"}).code == 3);
  CHECK(cluster[0].must({"get", "k"}) == "first");
  cluster[0].must({"put", "k", "second", "--consistency", "quorum"});
  CHECK(cluster[1].must({"get", "k", "--consistency", "one"}) == "second");

  const std::string nodes = cluster[2].address() + ',' + cluster[1].address();
  CHECK(cluster.run({"put", "k", "third", "--node", nodes}).code == 0);
  cluster.environment.push_back("GYRE_NODE=" + nodes);
  CHECK(cluster.run({"get", "k"}).out == "third");
}

TEST_CASE("Redis clients get, set and ping, pipelined and inline") {
  Cluster cluster(4);
  const Socket socket = Socket::connect(cluster[0].port());
  const std::string binary = "a\r\n\0b"s;
  socket.send("PING\r\nset word one\r\nGET word\r\n" + redis_command({"SET", "word", "two"}) +
              redis_command({"GET", "word"}) + redis_command({"GET", "missing"}) +
              redis_command({"SET", binary, binary}) + redis_command({"GET", binary}));
  const std::string replies =
      "+PONG\r\n+OK\r\n$3\r\none\r\n+OK\r\n$3\r\ntwo\r\n$-1\r\n+OK\r\n$5\r\n" + binary + "\r\n";
  CHECK(socket.receive(replies.size()) == replies);
  CHECK(cluster[1].must({"get", "word"}) == "two");

  socket.send(redis_command({"GET"}));
  CHECK(socket.receive(4) == "-ERR");
}

TEST_CASE("large replies all come, in order, to a client that asks for far more than a peer will hold") {
  Cluster cluster(4);
  const Socket socket = Socket::connect(cluster[0].port());
  const Words keys = numbered_keys(40);
  const auto large_value = [](const std::string& key) { return key + std::string(2 * kMiB, 'v'); };
  std::string commands;
  for (const std::string& key : keys) {
    socket.send(redis_command({"SET", key, large_value(key)}));
    REQUIRE(socket.receive(5) == "+OK\r\n");
    commands += redis_command({"GET", key});
  }
  socket.send(commands + "QUIT\r\n");
  CHECK(cluster[0].must({"get", keys[0]}).size() > 2 * kMiB);
  for (const std::string& key : keys) {
    const std::string reply = fmt::format("${}\r\n{}\r\n", large_value(key).size(), large_value(key));
    REQUIRE((socket.receive(reply.size()) == reply));
  }
  CHECK(socket.receive(6) == "+OK\r\n");
}

TEST_CASE("the body of an HTTP request never runs as Redis commands") {
  Cluster cluster(1);
  for (const std::string& first_line : {"POST / HTTP/1.1"s, "GET /k HTTP/1.1"s, "SET /k HTTP/1.0"s}) {
    const Socket socket = Socket::connect(cluster[0].port());
    socket.send(first_line + "\r\nConnection: close\r\nContent-Length: 14\r\n\r\nSET body ran\r\n");
    CHECK_FALSE(mentions(socket.receive(kMiB), "+OK"));
  }
  CHECK(cluster[0].must({"scan"}).empty());
}

}  // namespace
}  // namespace gyre::test
