#include "node/doors/redis/resp.h"

#include <doctest/doctest.h>

#include "base/overloaded.h"
#include "base/random.h"

namespace gyre {
namespace {

// What the dialect makes of `text` when it arrives so many bytes at a time.
std::string transcript(std::string_view text, size_t piece = SIZE_MAX) {
  RespDialect dialect;
  std::string said;
  std::string buffer;
  while (!text.empty()) {
    buffer += text.substr(0, piece);
    text.remove_prefix(std::min(piece, text.size()));
    std::string_view input = buffer;
    for (auto parsed = dialect.parse(input); parsed.index() != 0; parsed = dialect.parse(input)) {
      if (const auto* remark = std::get_if<Dialect::Remark>(&parsed)) {
        said += remark->bytes;
        if (remark->hang_up) return said + "[bye]";
        continue;
      }
      const Request& request = std::get<Request>(parsed);
      const Put* put = std::get_if<Put>(&request.action);
      said += fmt::format("[{}{}]", *request.key(), put != nullptr ? "=" + put->value : "");
    }
    buffer = std::string(input);
  }
  return said;
}

std::string formatted(const Reply& reply, bool to_a_write) {
  std::string out;
  RespDialect().format(reply, to_a_write, out);
  return out;
}

TEST_CASE("commands read the same however their bytes are cut") {
  const std::string text =
      "*3\r\n$3\r\nset\r\n$3\r\na\r\n\r\n$0\r\n\r\n*2\r\n$3\r\nGET\r\n$1\r\nb\r\n\r\n*0\r\nPING\r\n get "
      "\tc\nECHO hi\r\nQUIT\r\nPING\r\n";
  for (size_t piece = 1; piece <= text.size(); ++piece) {
    CHECK(transcript(text, piece) == "[a\r\n=][b]+PONG\r\n[c]$2\r\nhi\r\n+OK\r\n[bye]");
  }
}

TEST_CASE("a wrong command is refused, and the connection goes on") {
  CHECK(transcript("GET\r\nGET a\r\n") == "-ERR wrong number of arguments for 'GET' command\r\n[a]");
  CHECK(transcript("SET a b NX\r\n") == "-ERR SET takes a key and a value, and no options\r\n");
  CHECK(transcript("*1\r\n$4\r\na\r\nb\r\n").starts_with("-ERR unknown command 'a\\r\\nb'"));
}

TEST_CASE("an oversized command is skipped, and the connection goes on") {
  const std::string text = fmt::format("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n${}\r\n{}\r\nGET a\r\n", 9 * kMiB,
                                       std::string(9 * kMiB, 'v'));
  const std::string said = transcript(text, 64 * kKiB);
  CHECK(said.starts_with("-ERR the command is too large"));
  CHECK(said.ends_with("\r\n[a]"));
}

TEST_CASE("input that is not RESP ends the connection before anything after it runs") {
  for (const std::string& bad :
       {std::string("*x\r\n"), std::string("*1\r\n$-1\r\n"), std::string("*1\r\n+OK\r\n"),
        std::string("*1\r\n$1\r\nab\r\n"), std::string("*1\r\n$99999999999999999999\r\n"),
        std::string("POST / HTTP/1.1\r\n"), std::string(kMaxLineBytes, 'a')}) {
    const std::string said = transcript(bad + "\r\nSET a b\r\n");
    CHECK(said.starts_with("-ERR Protocol error"));
    CHECK(said.ends_with("\r\n[bye]"));
  }
}

TEST_CASE("random input reads the same whole and byte by byte") {
  const std::vector<std::string> scraps{"*1\r\n", "*2\r\n", "$3\r\n", "$0\r\n", "GET\r\n", "GET ",
                                        "\r\n",   "a",      "*",      "$",      "-1"};
  Random random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (int scrap = 0; scrap < 10; ++scrap) text += random.pick(scraps);
    REQUIRE(transcript(text) == transcript(text, 1));
  }
}

TEST_CASE("outcomes have their Redis spellings") {
  CHECK(formatted({.result = Entry{}}, true) == "+OK\r\n");
  CHECK(formatted({.result = Entry{.value = "ab"}}, false) == "$2\r\nab\r\n");
  CHECK(formatted(Reply::failure(Outcome::not_found, "no"), false) == "$-1\r\n");
  CHECK(formatted(Reply::failure(Outcome::unavailable, "why"), false) == "-TRYAGAIN why\r\n");
  CHECK(formatted(Reply::failure(Outcome::unknown, "why"), true) == "-TIMEOUT why\r\n");
  CHECK(formatted(Reply::failure(Outcome::bad_request, "why"), true) == "-ERR why\r\n");
}

}  // namespace
}  // namespace gyre
