// Long pipelines and long commands, on real peers.
#include "tests/process/redis.h"
#include "tests/redis/line.h"

namespace gyre::test {
namespace {

Words with_first(const std::string& first, Words rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

TEST_CASE("a deep pipeline takes effect in order for each key, and before a command for all keys") {
  Cluster cluster(3);
  const Line line(cluster[0].port());
  const Words keys = numbered_keys(1500);
  std::vector<Words> commands;
  std::vector<Words> expected;
  const auto add = [&](const Words& command, const Words& reply) {
    commands.push_back(command);
    expected.push_back(reply);
  };
  for (const std::string& key : keys) add({"SET", key, key}, {"+OK"});
  add({"DBSIZE"}, {":1500"});
  for (size_t index = 0; index < keys.size(); index += 30) {
    const std::string& key = keys[index];
    add({"APPEND", key, "!"}, {":9"});
    add({"PING"}, {"+PONG"});
    add({"MGET", key, keys[index + 1]}, {"*2", "$" + key + "!", "$" + keys[index + 1]});
    add({"DEL", key, key}, {":1"});
  }
  add(with_first("EXISTS", keys), {":1450"});
  add(with_first("DEL", keys), {":1450"});
  add({"KEYS", "*"}, {"*0"});
  const std::vector<Words> replies = line.pipeline(commands);
  for (size_t index = 0; index < replies.size(); ++index)
    REQUIRE_MESSAGE(replies[index] == expected[index], commands[index][0], " got ", replies[index][0]);
}

TEST_CASE("values of the largest size pass through MGET and GETDEL") {
  Cluster cluster(1);
  const Line line(cluster[0].port());
  const std::string value(8 << 20, 'v');
  for (const char* key : {"a", "b", "c", "d"}) REQUIRE(line.call({"SET", key, value})[0] == "+OK");
  CHECK(line.call({"APPEND", "a", "v"})[0].starts_with("-ERR string exceeds maximum allowed size"));
  const std::vector<Words> replies =
      line.pipeline({{"MGET", "a", "b", "c", "d"}, {"GETDEL", "a"}, {"GET", "a"}});
  CHECK(std::ranges::count(replies[0], "$" + value) == 4);
  CHECK(std::ranges::count(replies[1], "$" + value) == 1);
  CHECK(replies[2][0] == "nil");
}

TEST_CASE("SCAN, KEYS and DBSIZE see each of the cluster's keys once, also if a peer joins halfway") {
  Cluster cluster(3);
  Words keys = numbered_keys(2000);
  for (std::string& key : keys) key.resize(300, '.');  // So that KEYS takes several pages.
  store_all(cluster[0], keys);
  const Line line(cluster[1].port());
  int pages = 0;
  CHECK(line.scan({"COUNT", "100"}, [&] {
    if (++pages != 5) return;
    cluster.add();
    cluster.settle();
  }) == keys);
  CHECK(pages > 5);
  CHECK(line.call({"KEYS", "*"})[0] == "*2000");
  CHECK(line.call({"KEYS", "key:1??[05].*"})[0] == "*200");
  CHECK(line.call({"DBSIZE"})[0] == ":2000");
}

TEST_CASE("a client may write a pipeline far longer than the system's buffers before it reads") {
  constexpr size_t kCount = 40'000;
  Cluster cluster(1);
  const std::string word(1000, 'w');
  std::string commands;
  for (size_t count = 0; count < kCount; ++count) commands += redis_command({"ECHO", word});
  const Socket socket = Socket::connect(cluster[0].port());
  socket.send(commands);
  const std::string reply = "$1000\r\n" + word + "\r\n";
  for (size_t count = 0; count < kCount; ++count) REQUIRE(socket.receive(reply.size()) == reply);
}

}  // namespace
}  // namespace gyre::test
