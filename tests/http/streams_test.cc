#include "present/spelling.h"
#include "tests/http/words.h"

namespace gyre::http {
namespace {

constexpr std::string_view kLastChunk = "\r\n0\r\n\r\n";
constexpr std::string_view kLoad = "POST /v1/tables/t/records";
constexpr std::string_view kBatch = "POST /v1/tables/t/batch";

Reply page(size_t entries, std::string cursor, size_t value_bytes = 1) {
  const Entry one{.key = "k", .value = std::string(value_bytes, 'v')};
  return {.result = Page{std::vector(entries, one), std::move(cursor)}};
}

std::string record(std::string_view key) { return fmt::format("{{\"key\":\"{}\",\"value\":\"v\"}}\n", key); }

TEST_CASE("a scan that fails midway says so, and never ends as a whole one does") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records"));
  rig.answer(page(2, "more"));
  CHECK(status_of(rig.receive()) == 200);
  rig.answer(Reply::failure(Outcome::unavailable, "no quorum"));
  CHECK(rig.receive().ends_with("{\"error\":\"no quorum\",\"status\":503}\n\r\n"));
  CHECK(rig.hung_up);
}

TEST_CASE("a scan that fails before its first record has the failure's status") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records"));
  rig.answer(page(0, "more"));
  rig.answer(Reply::failure(Outcome::unavailable, "no quorum"));
  CHECK(status_of(rig.receive()) == 503);
  CHECK(!rig.hung_up);
}

TEST_CASE("a scan waits for its client, and ends when that has gone") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records"));
  rig.answer(page(1, "more", kMiB));
  CHECK((rig.asked.empty() && rig.door.owes_replies()));
  rig.receive();
  REQUIRE(rig.asked.size() == 1);
  rig.door.closed();
  CHECK(rig.door.owes_replies());
  rig.answer(page(1, "more"));
  CHECK((rig.asked.empty() && !rig.door.owes_replies()));
}

TEST_CASE("a scan that has nothing to send stops when its client has gone") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records"));
  rig.client_gone = true;
  rig.answer(page(0, "more"));
  CHECK((rig.asked.empty() && !rig.door.owes_replies()));
}

TEST_CASE("a large page that comes while memory is short is sent, and the next one waits") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records"));
  rig.short_of_memory = true;
  rig.answer(page(1, "more", kMiB));
  CHECK(status_of(rig.receive()) == 200);
  CHECK(rig.asked.empty());
  rig.short_of_memory = false;
  rig.send();
  rig.answer(page(1, ""));
  CHECK(rig.receive().ends_with(kLastChunk));
}

TEST_CASE("while memory is short, a scan waits and a large value is refused") {
  Rig rig;
  rig.short_of_memory = true;
  rig.send(head("GET /v1/tables/t/keys/small") + head("GET /v1/tables/t/keys/large") +
           head("GET /v1/tables/t/records"));
  rig.answer(entry("v"));
  CHECK(status_of(rig.receive()) == 200);
  rig.answer(entry(std::string(kMiB, 'v')));
  CHECK(status_of(rig.receive()) == 503);
  CHECK(rig.asked.empty());
  rig.short_of_memory = false;
  rig.send();
  CHECK(rig.asked.size() == 1);
}

TEST_CASE("a limit spans pages, and the last line has the cursor") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/records?limit=5&cursor=" + cursor_text("start", "", false)));
  CHECK(std::get<Scan>(rig.answer(page(3, "middle")).action).cursor == "start");
  const Scan second = std::get<Scan>(rig.answer(page(2, "rest")).action);
  CHECK((second.cursor == "middle" && second.limit == 2));
  CHECK(rig.receive().ends_with(
      fmt::format("{{\"cursor\":\"{}\"}}\n{}", cursor_text("rest", "", false), kLastChunk)));
}

Reply groups(size_t first, size_t count, std::string cursor, size_t name_bytes = 5) {
  Subtotals part{.cursor = std::move(cursor)};
  for (size_t i = first; i < first + count; ++i)
    part.totals.groups[text_term(fmt::format("{:0{}}", i, name_bytes))].count = 1;
  return {.result = std::move(part)};
}

TEST_CASE("an aggregate adds up its pages, and sends each group once") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/aggregate?group_by=g"));
  rig.answer(groups(0, 1500, "more"));
  CHECK(rig.receive().empty());
  rig.answer(groups(1499, 1001, ""));
  const std::string response = rig.receive();
  CHECK(std::ranges::count(response, '{') == 2500);
  CHECK_HAS(response, R"({"group":"01499","count":2})");
  CHECK(response.ends_with(kLastChunk));
}

TEST_CASE("an aggregate with too many groups is refused") {
  Rig rig;
  rig.send(head("GET /v1/tables/t/aggregate?group_by=g"));
  for (size_t i = 0; i < 40 && !rig.asked.empty(); ++i) rig.answer(groups(i, 1, "more", kMiB));
  CHECK(status_of(rig.receive()) == 400);
}

TEST_CASE("a load reads no further ahead than the cluster writes") {
  Rig rig;
  rig.send(head(kLoad, "Transfer-Encoding: chunked\r\n"));
  for (int i = 0; i < 1000; ++i) {
    const std::string line = record(std::to_string(i));
    rig.send(fmt::format("{:x}\r\n{}\r\n", line.size(), line));
  }
  rig.send("0\r\n\r\n");
  CHECK(rig.asked.size() == 256);
  CHECK(rig.unheard_bytes() > 700 * record("").size());
  while (!rig.asked.empty()) rig.answer(entry());
  CHECK(rig.receive().ends_with("{\"written\":1000}\n"));
}

TEST_CASE("a load writes one key's lines in order") {
  Rig rig;
  rig.send(with_body(kLoad, record("a") + record("b") + record("a")));
  CHECK(rig.asked.size() == 2);
  CHECK(*rig.answer(entry(), 1).key() == "b");
  CHECK(rig.asked.size() == 1);
  rig.answer(entry());
  CHECK(*rig.asked.at(0).request.key() == "a");
}

TEST_CASE("a load that fails names the first line that did, once all before it are written") {
  Rig rig;
  rig.send(with_body(kLoad, record("a") + "\n" + record("b") + "oops\n" + record("c")));
  REQUIRE(rig.asked.size() == 2);
  int status = 400;
  std::string line = "\"line\":4}";
  SUBCASE("in its form") { rig.answer(entry(), 1); }
  SUBCASE("in the cluster") {
    rig.answer(Reply::failure(Outcome::unknown, "timed out"), 1);
    status = 504;
    line = "\"line\":3}";
  }
  CHECK(rig.receive().empty());
  rig.answer(entry());
  const std::string response = rig.receive();
  CHECK(status_of(response) == status);
  CHECK_HAS(response, line);
  CHECK(rig.asked.empty());
}

TEST_CASE("nothing of a batch is applied if any line is malformed") {
  for (const char* bad :
       {R"({"key":"k","value":"v"})", R"({"op":"put","key":"k"})", R"({"op":"get","key":""})",
        R"({"op":"get","key":"k","value":"v"})", R"({"op":"incr","key":"k","if_absent":true})",
        R"({"op":"delete","key":"k","if_version":"x"})", R"({"op":"incr","key":"k","by":1.5})",
        R"({"op":"put","key":"k","value":"v","version":"1-2-0-0"})", "[]"}) {
    Rig rig;
    rig.send(with_body(kBatch, std::string(R"({"op":"delete","key":"k"})") + '\n' + bad));
    const std::string response = rig.receive();
    CHECK_MESSAGE(status_of(response) == 400, bad);
    CHECK_HAS(response, "\"line\":2}");
    CHECK(rig.asked.empty());
  }
}

TEST_CASE("a batch answers in order, with few reads at once") {
  Rig rig;
  std::string body;
  for (int i = 0; i < 5; ++i) body += fmt::format("{{\"op\":\"get\",\"key\":\"{}\"}}\n", i);
  rig.send(with_body(kBatch, body));
  CHECK(rig.asked.size() == 4);
  rig.answer(Reply::failure(Outcome::not_found, ""), 1);
  CHECK(rig.receive().empty());
  while (!rig.asked.empty()) rig.answer(entry("v"));
  const std::string response = rig.receive();
  CHECK(response.find(R"("key":"0")") < response.find(R"("status":404,"line":2)"));
  CHECK(response.find(R"("status":404,"line":2)") < response.find(R"("key":"2")"));
  CHECK_HAS(response, R"({"status":200,"key":"4","value":"v")");
  CHECK(response.ends_with(kLastChunk));
}

}  // namespace
}  // namespace gyre::http
