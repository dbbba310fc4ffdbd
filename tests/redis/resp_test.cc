#include <doctest/doctest.h>

#include "base/random.h"
#include "node/doors/redis/glob.h"
#include "tests/redis/transcript.h"

namespace gyre::test {
namespace {

std::string said_to(std::string_view text, size_t piece = SIZE_MAX) { return Transcript().of(text, piece); }

std::string set_command(std::string_view name, size_t bytes) {
  return fmt::format("*3\r\n${}\r\n{}\r\n$1\r\nk\r\n${}\r\n{}\r\n", name.size(), name, bytes,
                     std::string(bytes, 'v'));
}

bool says(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

TEST_CASE("commands read the same however their bytes are cut") {
  const std::string text =
      "*3\r\n$3\r\nset\r\n$3\r\na\r\n\r\n$0\r\n\r\n*2\r\n$3\r\nGET\r\n$3\r\na\r\n\r\n\r\n*0\r\nPING\r\n get "
      "\tc\nECHO hi\r\nQUIT\r\nPING\r\n";
  for (size_t piece = 1; piece <= text.size(); ++piece)
    CHECK(said_to(text, piece) == "+OK\r\n$0\r\n\r\n+PONG\r\n$-1\r\n$2\r\nhi\r\n+OK\r\n[bye]");
}

TEST_CASE("inline words may be quoted") {
  CHECK(said_to("ECHO \"a b\\x41\\n\\\"\\xg\"\n") == "$8\r\na bA\n\"xg\r\n");
  CHECK(said_to("ECHO 'it\\'s \\n'\n") == "$7\r\nit's \\n\r\n");
  CHECK(said_to("ECHO a\"b c\"\nECHO ''\n") == "$4\r\nab c\r\n$0\r\n\r\n");
}

TEST_CASE("a wrong command is refused with what to use instead, and the connection goes on") {
  CHECK(said_to("GET\r\nGET a\r\n") == "-ERR wrong number of arguments for 'get' command\r\n$-1\r\n");
  CHECK(said_to("*1\r\n$4\r\na\r\nb\r\n").starts_with("-ERR unknown command 'a\\r\\nb'"));
  CHECK(says(said_to("HSET a b c\n"), "Use SET with a JSON document"));
  CHECK(says(said_to("lpush a b\n"), "use one key for each member"));
  CHECK(says(said_to("EVAL x 0\n"), "MULTI and EXEC on one key"));
  CHECK(says(said_to("MSETNX a 1 b 2\n"), "nothing is atomic across keys"));
  CHECK(says(said_to("SHUTDOWN\n"), "Use COMMAND LIST"));
  CHECK(says(said_to("SELECT 1\n"), "Use a prefix"));
}

TEST_CASE("an oversized command is skipped in bounded memory, and the connection goes on") {
  Transcript talk;
  const std::string text = set_command("SET", 9 * kMiB);
  CHECK(talk.of(text.substr(0, text.size() - 9), 64 * kKiB) == "");
  CHECK(talk.dialect.mid_request());
  CHECK(talk.dialect.held_bytes() == 0);
  CHECK(talk.of(text.substr(text.size() - 9)).starts_with("-ERR the command is too large"));
  CHECK(talk.of("GET k\n") == "$-1\r\n");
}

TEST_CASE("half of a command counts as held, and an open transaction is no half of one") {
  Transcript talk;
  const std::string text = set_command("SET", kMiB);
  talk.of("MULTI\n" + text.substr(0, kMiB / 2));
  CHECK(talk.dialect.mid_request());
  CHECK(talk.dialect.held_bytes() >= kMiB / 2);
  talk.of(text.substr(kMiB / 2));
  CHECK_FALSE(talk.dialect.mid_request());
  CHECK(talk.dialect.held_bytes() >= kMiB);
  talk.of("EXEC\n");
  CHECK(talk.dialect.held_bytes() == 0);
}

TEST_CASE("input that is not RESP ends the connection before anything after it runs") {
  for (const std::string& bad :
       std::vector<std::string>{"*x\r\n", "*1\r\n$-1\r\n", "*1\r\n+OK\r\n", "*1\r\n$1\r\nab\r\n",
                                "*1\r\n$99999999999999999999\r\n", "POST / HTTP/1.1\r\n", "ECHO \"a",
                                "ECHO 'a'b", std::string(kMaxLineBytes, 'a')}) {
    Transcript talk;
    const std::string said = talk.of(bad + "\r\nSET a b\r\n");
    CHECK(said.starts_with("-ERR Protocol error"));
    CHECK(said.ends_with("\r\n[bye]"));
    CHECK(talk.requests.empty());
  }
}

TEST_CASE("random input reads the same whole and byte by byte") {
  const std::vector<std::string> scraps{"*1\r\n", "*2\r\n", "$3\r\n", "$0\r\n", "GET\r\n", "ECHO ", "\r\n",
                                        "a",      "*",      "$",      "-1",     "\"",      "\\"};
  Random random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (int scrap = 0; scrap < 10; ++scrap) text += random.pick(scraps);
    REQUIRE(said_to(text) == said_to(text, 1));
  }
}

TEST_CASE("only a command whose effect or reply depends on the old value needs Paxos") {
  Transcript plain;
  plain.of(
      "SET a 1\nSET a 1 EX 5\nSETEX a 5 1\nMSET a 1 b 2\nGET a\nMGET a b\nEXISTS a\nSTRLEN a\nTTL a\nTYPE "
      "a\n");
  CHECK(plain.requests.size() == 12);
  CHECK(std::ranges::none_of(plain.requests, &Request::conditional));
  Transcript atomic;
  atomic.of("SET a 1 NX\nSET a 1 GET\nSET a 1 KEEPTTL\nDEL a\nINCR a\nAPPEND a b\nEXPIRE a 1\nGETDEL a\n");
  CHECK(std::ranges::count_if(atomic.requests, &Request::conditional) == 8);
}

TEST_CASE("times left are counted by the cluster's clock, and rounded as in Redis") {
  Transcript talk;
  talk.of("SET a 1 PX 10000\n");
  talk.now += 500ms;
  CHECK(talk.of("TTL a\nPTTL a\nEXPIRETIME a\n") == ":10\r\n:9500\r\n:1000010\r\n");
  talk.now += 1ms;
  CHECK(talk.of("TTL a\n") == ":9\r\n");
  talk.now += 9499ms;
  CHECK(talk.of("TTL a\nSET a 2 NX\nTTL a\n") == ":-2\r\n+OK\r\n:-1\r\n");
  CHECK(says(talk.of("EXPIRE a 9999999999\n"), "the longest is 100 years"));
  CHECK(talk.of("EXPIREAT a 253402300799\n") == ":1\r\n");
  CHECK(says(talk.of("EXPIREAT a 253402300800\n"), "the year 9999"));
}

TEST_CASE("outcomes have their Redis spellings") {
  for (const auto& [outcome, code] : {std::pair{Outcome::unavailable, "TRYAGAIN"},
                                      {Outcome::unknown, "TIMEOUT"},
                                      {Outcome::not_allowed, "NOPERM"},
                                      {Outcome::bad_request, "ERR"}}) {
    for (const char* text :
         {"GET a\n", "DEL a b\n", "MGET a b\n", "KEYS *\n", "DBSIZE\n", "MULTI\nINCR a\nEXEC\n"}) {
      Transcript talk;
      talk.intercept = [failure = outcome](const Request&) { return Reply::failure(failure, "why"); };
      CHECK(talk.of(std::string(text) + "PING\n").ends_with(fmt::format("-{} why\r\n+PONG\r\n", code)));
    }
  }
}

TEST_CASE(
    "a command that fails for one of its keys gives no partial answer, and never says that nothing was "
    "applied") {
  Transcript talk;
  talk.intercept = [](const Request& request) {
    return *request.key() == "b" ? std::optional(Reply::failure(Outcome::unavailable, "why")) : std::nullopt;
  };
  CHECK(talk.of("MSET a 1 b 2 c 3\n") == "-TIMEOUT applied to 1 of the keys. For another, why\r\n");
  CHECK(talk.of("MGET a b c\n") == "-TRYAGAIN why\r\n");
  CHECK(talk.of("MGET a c\n") == "*2\r\n$1\r\n1\r\n$-1\r\n");
}

TEST_CASE("a key past its limit stops the whole command") {
  Transcript talk;
  CHECK(talk.of("MSET a 1 '' 2\n").starts_with("-ERR a key has 1 to 2048 bytes"));
  CHECK(talk.of("DEL a " + std::string(kMaxKeyBytes + 1, 'k') + "\n")
            .starts_with("-ERR a key has 1 to 2048 bytes"));
  CHECK(talk.requests.empty());
}

TEST_CASE("MGET gives up as soon as its values pass the limit") {
  Transcript talk;
  talk.of(set_command("SET", kMaxValueBytes));
  CHECK(
      talk.of("MGET k k k k k k k k k k k k k k k k\n").starts_with("-ERR the values have more than 64 MiB"));
  CHECK(talk.requests.size() == 1 + 8);
}

TEST_CASE("a transaction on one key is one request") {
  Transcript talk;
  CHECK(talk.of("MULTI\nINCR n\nEXPIRE n 60 NX\nPING\nSET n 1 XY\nMGET n n\nEXEC\n")
            .ends_with("*5\r\n:1\r\n:1\r\n+PONG\r\n-ERR syntax error\r\n*2\r\n$1\r\n1\r\n$1\r\n1\r\n"));
  CHECK(talk.requests.size() == 1);
}

TEST_CASE("nothing of a refused transaction runs, and the next one does") {
  std::string many;
  for (size_t step = 0; step < kMaxSteps; ++step) many += "INCR k\n";
  for (const std::string& middle : std::vector<std::string>{
           "SET j 1\n", "DEL k j\n", "HSET k a b\n", "GET\n", "KEYS *\n", "HELLO 3\n", "WATCH k\n",
           "GET ''\n", many, set_command("APPEND", kMaxValueBytes), set_command("SET", 9 * kMiB)}) {
    Transcript talk;
    CHECK(says(talk.of("MULTI\nSET k 1\n" + middle + "INCR k\n"), "-ERR"));
    CHECK(talk.of("EXEC\n").starts_with("-EXECABORT"));
    CHECK(talk.requests.empty());
    CHECK(talk.of("MULTI\nINCR k\nEXEC\n").ends_with("*1\r\n:1\r\n"));
  }
  CHECK(
      says(said_to("MULTI\nGET a\nGET b\n"), "Use a transaction for each key, or a pipeline without MULTI"));
  CHECK(says(said_to("WATCH k\nMULTI\nSET k 1\nEXEC\n"), "-EXECABORT"));
  CHECK(said_to("WATCH k\nUNWATCH\nMULTI\nSET k 1\nEXEC\n").ends_with("*1\r\n+OK\r\n"));
  CHECK(said_to("MULTI\nSET k 1\nRESET\nGET k\n").ends_with("+RESET\r\n$-1\r\n"));
}

TEST_CASE("a reply has the protocol that its command was sent in") {
  Transcript talk;
  std::string_view input = "GET a\nHELLO 3\nGET a\n";
  for (int command = 0; command < 3; ++command) talk.dialect.parse(input);
  std::string said;
  for (int get = 0; get < 2; ++get) talk.dialect.format(Reply::failure(Outcome::not_found, ""), said);
  CHECK(said == "$-1\r\n_\r\n");
  CHECK(talk.of("HELLO 4\nGET a\nRESET\nGET a\n") ==
        "-NOPROTO unsupported protocol version\r\n_\r\n+RESET\r\n$-1\r\n");
}

TEST_CASE("SCAN returns each key once, a page at a time") {
  Transcript talk;
  for (int key = 0; key < 50; ++key) talk.of(fmt::format("SET key{:02} 1\n", key));
  for (const int count : {1, 2, 7, 100}) {
    std::string all;
    std::string cursor = "0";
    int pages = 0;
    do {
      const std::string page = talk.of(fmt::format("SCAN {} COUNT {}\n", cursor, count));
      const size_t start = page.find('\n', 4) + 1;
      cursor = page.substr(start, page.find('\r', start) - start);
      REQUIRE(std::stoull(cursor) < uint64_t{1} << 53);
      all += page;
      REQUIRE(++pages <= 51);
    } while (cursor != "0");
    CHECK(pages >= 50 / count);
    CHECK(std::ranges::count(all, 'k') == 50);
    for (int key = 0; key < 50; ++key) CHECK(says(all, fmt::format("key{:02}", key)));
  }
}

TEST_CASE("SCAN takes more pages until its cursor can advance") {
  constexpr Token kStretch = 2048;
  Transcript talk;
  const std::vector<Page> pages{{{{"a"}}, position(TableId::standard, kStretch * 5 + 1)},
                                {{}, position(TableId::standard, kStretch * 6 - 1)},
                                {{{"b"}}, position(TableId::standard, kStretch * 6 + 9)}};
  talk.intercept = [&](const Request& request) {
    const size_t index = talk.requests.size();
    CHECK(std::get<Scan>(request.action).cursor ==
          (index == 0 ? position(TableId::standard, kStretch * 5) : pages[index - 1].cursor));
    return Reply{.result = pages.at(index)};
  };
  CHECK(talk.of("SCAN 5\n") == "*2\r\n$1\r\n6\r\n*2\r\n$1\r\na\r\n$1\r\nb\r\n");
}

TEST_CASE("a pattern with many stars takes no exponential time") {
  std::string pattern;
  while (pattern.size() < redis::kMaxPatternBytes - 2) pattern += "a*";
  CHECK_FALSE(redis::Pattern(pattern + "b").matches(std::string(kMaxKeyBytes, 'a')));
  CHECK(redis::Pattern(pattern + "b").matches(std::string(kMaxKeyBytes, 'a') + "b"));
  CHECK(says(said_to("KEYS " + pattern + "abc\n"), "a pattern has at most 512 bytes"));
}

TEST_CASE("a command for many keys is in progress between its requests") {
  Transcript talk;
  std::string_view input = "MSET a 1 b 2\n";
  std::string said;
  for (const bool more : {true, false}) {
    talk.dialect.parse(input);
    talk.dialect.format({.result = Entry{}}, said);
    CHECK(talk.dialect.mid_command() == more);
  }
  CHECK(said == "+OK\r\n");
}

TEST_CASE("an EXEC with arguments ends its transaction") {
  CHECK(said_to("MULTI\nSET k 1\nEXEC x\nGET k\n")
            .ends_with("-EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' "
                       "command\r\n$-1\r\n"));
}

TEST_CASE("CONFIG GET takes a limited number of patterns") {
  std::string command = "CONFIG GET";
  for (int count = 0; count < 32; ++count) command += " sav?";
  CHECK(said_to(command + "\n") == "*2\r\n$4\r\nsave\r\n$0\r\n\r\n");
  CHECK(says(said_to(command + " *\n"), "at most 32 patterns"));
}

}  // namespace
}  // namespace gyre::test
