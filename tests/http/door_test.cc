#include <algorithm>
#include <cctype>
#include <set>

#include <nlohmann/json.hpp>

#include "tests/http/words.h"

namespace gyre::http {
namespace {

constexpr std::string_view kGet = "GET /v1/tables/t/keys/k";
constexpr std::string_view kPut = "PUT /v1/tables/t/keys/k";
constexpr std::string_view kChunked = "Transfer-Encoding: chunked\r\n";

// The status with which it is refused, or zero if it reaches the peer.
int refusal_of(const std::string& request) {
  Rig rig;
  rig.send(request);
  const std::string response = rig.receive();
  CHECK(rig.asked.empty() != response.empty());
  if (!response.empty()) CHECK_HAS(response, "\r\n\r\n{\"error\":\"");
  return status_of(response);
}

TEST_CASE("a request is the same wherever its bytes are split") {
  const std::string bytes =
      head("PUT /v1/tables/t/keys/a+b/%00%ff?sort=x+y%26&ttl=2s&consistency=all", kChunked) +
      "3;note=1\r\nabc\r\n2\r\n\r\n\r\n0\r\nIf-Match: \"ignored\"\r\n\r\n";
  for (size_t split = 0; split < bytes.size(); ++split) {
    Rig rig;
    rig.send(bytes.substr(0, split));
    CHECK(rig.asked.empty());
    CHECK(rig.door.mid_request() == (split > 0));
    rig.send(bytes.substr(split));
    const Request request = rig.answer(entry());
    const auto& put = std::get<Put>(request.action);
    CHECK(put.key == std::string("a+b/\0\xff", 6));
    CHECK(put.value == "abc\r\n");
    CHECK((put.ttl == 2s && !put.condition && request.sort == "x y&" &&
           request.consistency == Consistency::all));
    CHECK(status_of(rig.receive()) == 204);
    CHECK((!rig.hung_up && !rig.door.mid_request() && rig.door.held_bytes() == 0));
  }
}

TEST_CASE("pipelined requests take effect one after another") {
  Rig rig;
  rig.send(with_body(kPut, "1") + "\r\n" + head(kGet) +
           head("HEAD /v1/tables/t/keys/k", "Connection: close\r\n") + head(kGet));
  REQUIRE(rig.asked.size() == 1);
  CHECK(rig.answer(entry()).writes());
  CHECK(status_of(rig.receive()) == 204);
  rig.answer(entry("one"));
  CHECK(rig.receive().ends_with("\r\n\r\none"));
  rig.answer(entry("one"));
  const std::string last = rig.receive();
  CHECK_HAS(last, "Content-Length: 3\r\n");
  CHECK(last.ends_with("Connection: close\r\n\r\n"));
  CHECK((rig.hung_up && rig.asked.empty()));
}

TEST_CASE("each outcome has its status") {
  using enum Outcome;
  for (const auto& [outcome, status] : {std::pair{not_found, 404},
                                        {bad_request, 400},
                                        {unavailable, 503},
                                        {unknown, 504},
                                        {condition_failed, 412},
                                        {not_allowed, 403},
                                        {failed, 500}}) {
    Rig rig;
    rig.send(head(kGet));
    rig.answer(Reply::failure(outcome, "why"));
    CHECK(status_of(rig.receive()) == status);
    CHECK(!rig.hung_up);
  }
}

TEST_CASE("a body is invited only if it will be taken") {
  Rig rig;
  rig.send(head(kPut, "Expect: 100-continue\r\nContent-Length: 8388608\r\n"));
  CHECK(rig.receive() == "HTTP/1.1 100 Continue\r\n\r\n");
  CHECK(rig.door.held_bytes() < kKiB);
  CHECK(refusal_of(head(kPut, "Expect: 100-continue\r\nContent-Length: 8388609\r\n")) == 413);
}

TEST_CASE("the body of a refused request is never taken for a request") {
  for (const char* line :
       {"POST /nowhere", "POST /v1/status", "GET /healthz", "PUT /v1/tables/t/keys/k?oops"}) {
    Rig rig;
    rig.send(with_body(line, head("DELETE /v1/tables/t")));
    const std::string response = rig.receive();
    CHECK_HAS(response, "Connection: close\r\n");
    CHECK((rig.hung_up && rig.asked.empty()));
  }
}

TEST_CASE("malformed and oversized requests are refused before they reach the peer") {
  const std::string much(kMaxHeadBytes, 'a');
  const std::vector<std::pair<std::string, int>> cases{
      {"GET /v1/status HTTP/1.1\r\n\r\n", 400},
      {"GET /v1/status HTTP/1.1\nHost: localhost\n\n", 400},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 505},
      {"GET /v1/tables/t/records HTTP/1.0\r\n\r\n", 505},
      {"GET /" + much, 414},
      {head(kGet, "Cookie: " + much + "\r\n"), 431},
      {head(kGet, "Host: localhost\r\n"), 400},
      {head(kGet, "No colon\r\n"), 400},
      {head(kPut, "Content-Length: -1\r\n"), 400},
      {head(kPut, "Content-Length: 1\r\nContent-Length: 2\r\n"), 400},
      {head(kPut, "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400},
      {head(kPut, "Transfer-Encoding: gzip\r\n"), 501},
      {head(kPut, "Content-Encoding: gzip\r\n"), 415},
      {head(kPut, "Expect: miracles\r\n"), 417},
      {head(kPut, kChunked) + "xyz\r\n", 400},
      {head(kPut, kChunked) + "1;" + much, 400},
      {head(kPut, kChunked) + "0\r\nTrailer: " + much, 400},
      {head(kPut, kChunked) + "800001\r\n" + std::string(kMaxValueBytes + 1, 'v'), 413},
      {head(kPut, "If-Match: 1-2-0-0\r\n"), 400},
      {head(kPut, "If-Match: \"1-2-0-0\", \"1-3-0-0\"\r\n"), 400},
      {head(kPut, "If-Match: \"other\"\r\n"), 412},
      {head(kPut, "If-None-Match: \"1-2-0-0\"\r\n"), 400},
      {head("POST /v1/tables/t/counters/k", "If-None-Match: *\r\n"), 400},
      {head("DELETE /v1/tables/t", "If-Match: \"1-2-0-0\"\r\n"), 400},
      {head("PUT /v1/tables/t/keys/k?ttl=5"), 400},
      {head("PUT /v1/tables/t/keys/k?ttl=5s&ttl=6s"), 400},
      {head("PUT /v1/tables/t/keys/k?json=maybe"), 400},
      {head("PUT /v1/tables/t/keys/k?key=other"), 400},
      {head("GET /v1/tables/t/keys/100%"), 400},
      {head("GET /v1/tables/t/keys/k?consistency=most"), 400},
      {head("POST /v1/tables/t/counters/k?by=9223372036854775808"), 400},
      {head("GET /v1/tables/t/records?wher=a=1"), 400},
      {head("GET /v1/tables/t/records?where=a"), 400},
      {head("GET /v1/tables/t/records?limit=0"), 400},
      {head("GET /v1/tables/t/records?cursor=!"), 400},
      {head("GET /dashboard/../openapi.json"), 404},
      {head("PATCH /v1/tables/t/keys/k"), 405},
  };
  for (const auto& [request, status] : cases) {
    const std::string start = request.substr(0, 120);
    CHECK_MESSAGE(refusal_of(request) == status, start);
  }
}

TEST_CASE("headers that trickle in count towards one limit") {
  Rig rig;
  rig.send("GET /v1/status HTTP/1.1\r\n");
  for (size_t sent = 0; sent < 2 * kMaxHeadBytes; sent += 20) rig.send("Padding: 123456789\r\n");
  CHECK(status_of(rig.receive()) == 431);
}

TEST_CASE("a web page from elsewhere is refused") {
  for (const char* header : {"Origin: http://example.test", "Origin: null", "Origin: http://localhost:8080",
                             "Sec-Fetch-Site: cross-site", "sec-fetch-site: same-site"}) {
    for (const Route& route : routes()) {
      if (!route.open)
        CHECK(refusal_of(head(fmt::format("{} {}", route.method, route.path),
                              fmt::format("{}\r\n", header))) == 403);
    }
  }
  CHECK(refusal_of(head(kGet, "Origin: http://localhost\r\nSec-Fetch-Site: same-origin\r\n")) == 0);
  CHECK(refusal_of(head(kGet, "Sec-Fetch-Site: none\r\n")) == 0);
}

TEST_CASE("a peer answers only to names that no web page can have pointed at it") {
  const auto by_name = [](const char* host) {
    return refusal_of(fmt::format("{} HTTP/1.1\r\nHost: {}\r\n\r\n", kGet, host));
  };
  for (const char* host :
       {"127.0.0.1:7001", "127.0.0.2", "[::1]:80", "[::1]", "LocalHost:1", "gyre.test:8080"})
    CHECK_MESSAGE(by_name(host) == 0, host);
  for (const char* host :
       {"example.test:7001", "127.0.0.1.example.test", "localhost.example.test", "xgyre.test", ""})
    CHECK_MESSAGE(by_name(host) == 403, host);
  CHECK(refusal_of(head("GET http://example.test/v1/status")) == 403);
  CHECK(refusal_of(head("GET http://localhost:7001/v1/status")) == 0);
}

TEST_CASE("no byte of a request reaches a response's headers, or its body unescaped") {
  for (const char* line :
       {"GET /%0d%0aX:%1b", "GET /v1/status?%0d%0aX:%1b", "GET /v1/status?timeout=%0d%0aX:%1b"}) {
    Rig rig;
    rig.send(head(line));
    const std::string response = rig.receive();
    CHECK((response.find("\nX:") == std::string::npos && response.find('\x1b') == std::string::npos));
  }
}

TEST_CASE("health checks are answered even while the peer is busy, in HTTP/1.0 too") {
  Rig rig;
  rig.busy = true;
  rig.send("GET /readyz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  CHECK(rig.receive().ends_with("Connection: keep-alive\r\n\r\nready\n"));
  rig.ready = false;
  rig.send(head("GET /readyz"));
  CHECK(status_of(rig.receive()) == 503);
  rig.send(head("GET /healthz") + head(kGet));
  CHECK(status_of(rig.receive()) == 200);
  CHECK(rig.asked.empty());
  rig.busy = false;
  rig.send();
  CHECK(rig.asked.size() == 1);
}

TEST_CASE("a client that takes no responses is not read from") {
  Rig rig;
  for (int i = 0; i < 100; ++i) rig.send(head(kGet));
  rig.answer(entry(std::string(kMiB, 'v')));
  CHECK((rig.asked.empty() && !rig.door.listening()));
  rig.receive();
  CHECK(rig.asked.size() == 1);
}

TEST_CASE("the OpenAPI description has just the real routes and parameters") {
  Rig rig;
  rig.send(head("GET /openapi.json"));
  const std::string response = rig.receive();
  const auto description = nlohmann::json::parse(response.substr(response.find("\r\n\r\n")));

  std::set<std::string> described;
  for (const auto& [path, item] : description.at("paths").items()) {
    for (const auto& [verb, operation] : item.items()) {
      if (verb == "parameters") continue;
      std::string method = verb;
      for (char& letter : method) letter = static_cast<char>(std::toupper(letter));
      described.insert(fmt::format("{} {} {}", method, path, operation.contains("requestBody")));
      for (const auto& reference : operation.value("parameters", nlohmann::json::array())) {
        const auto& parameter =
            description.at(nlohmann::json::json_pointer(reference.at("$ref").get<std::string>().substr(1)));
        if (parameter.at("in") == "query")
          described.insert(fmt::format("{} {}?{}", method, path, parameter.at("name").get<std::string>()));
      }
    }
  }
  for (const Route& route : routes()) {
    std::vector<std::string> real{
        fmt::format("{} {} {}", route.method, route.path, route.max_body_bytes > 0)};
    for (const std::string_view name : route.parameters)
      real.push_back(fmt::format("{} {}?{}", route.method, route.path, name));
    for (const std::string& fact : real) CHECK_MESSAGE(described.erase(fact) == 1, fact);
  }
  for (const std::string& fact : described) FAIL_CHECK("not a real route: " << fact);
}

}  // namespace
}  // namespace gyre::http
