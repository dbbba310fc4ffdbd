// A round of several requests goes as one batch.
#include <fstream>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "bench/load/ways.h"

namespace gyre::test::load {
namespace {

// The method, and the target within the table.
std::pair<const char*, std::string> route_of(const Run& run, const Step& step) {
  const std::string key = run.key(step);
  const std::string record = "keys/" + key + (run.order.sorted ? fmt::format("?sort={}", step.record) : "");
  switch (step.verb) {
    case Verb::get:
      return {"GET", record};
    case Verb::put:
    case Verb::put_if_absent:
      return {"PUT", record};
    case Verb::put_expiring:
      return {"PUT", record + "?ttl=1h"};
    case Verb::increment:
      return {"POST", "counters/" + key};
    case Verb::erase:
      return {"DELETE", record};
    case Verb::walk:
      return {"GET", fmt::format("records?limit={}{}{}", run.order.page,
                                 run.cursor().empty() ? "" : "&cursor=", run.cursor())};
    case Verb::scan_range:
      return {"GET", fmt::format("records?from={}&limit={}", key, kGroup)};
    case Verb::scan_key:
      return {"GET", "records?key=" + key};
    case Verb::query:
      return {"GET", "records?where=customer=" + run.data.customer(step.record)};
    case Verb::aggregate:
      break;
  }
  return {"GET", fmt::format("aggregate?where=price%3C{}&group_by=region&sum=price", kCheapPrice)};
}

// `op` is that member of a batch's line, if any.
void append_line(Run& run, const Step& step, std::string_view op, std::string& lines) {
  lines.append("{").append(op).append(R"("key":")").append(run.key(step));
  if (stores(step.verb)) lines.append(R"(","value":")").append(run.data.value(step.record, Quotes::escaped));
  lines.append("\"}\n");
}

size_t ask_http(Run& run, const Round& round, std::string& out) {
  const auto append_request = [&](const char* method, std::string_view target, const char* headers,
                                  std::string_view body) {
    out += fmt::format("{} /v1/tables/{}/{} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n",
                       method, run.order.table, target, headers, body.size());
    out += body;
  };
  if (run.order.depth > 1) {
    std::string lines;
    for (const Step& step : round.steps)
      append_line(run, step, stores(step.verb) ? R"("op":"put",)" : R"("op":"get",)", lines);
    append_request("POST", "batch", "", lines);
  } else {
    const Step& step = round.steps[0];
    const auto [method, target] = route_of(run, step);
    append_request(method, target, step.verb == Verb::put_if_absent ? "If-None-Match: *\r\n" : "",
                   stores(step.verb) ? run.data.value(step.record) : "");
  }
  return 1;
}

// It copies nothing until the last has come.
std::optional<std::string> take_chunks(std::string_view& input) {
  std::vector<std::string_view> chunks;
  std::string_view rest = input;
  do {
    const size_t end = rest.find('\n');
    const size_t length = leading_number(rest, 16);
    if (end == rest.npos || end + length + 3 > rest.size()) return std::nullopt;
    chunks.push_back(rest.substr(end + 1, length));
    rest.remove_prefix(end + length + 3);
  } while (!chunks.back().empty());
  input = rest;
  std::string body;
  for (const std::string_view chunk : chunks) body += chunk;
  return body;
}

void check_batch(Run& run, const Round& round, std::string_view lines) {
  for (const Step& step : round.steps) {
    const std::string_view line = lines.substr(0, lines.find('\n') + 1);
    if (!line.starts_with(R"({"status":200,)")) FAIL("a batch has the line ", printable(line));
    run.check_text(step, line);
    lines.remove_prefix(line.size());
  }
}

bool take_http(Run& run, const Round& round, size_t /*number*/, std::string_view& input) {
  const size_t end = input.find("\r\n\r\n");
  if (end == input.npos) return false;
  const std::string_view head = input.substr(0, end);
  std::string_view rest = input.substr(end + 4);
  std::optional<std::string> joined;
  std::string_view body;
  if (mentions(head, "Transfer-Encoding: chunked")) {
    joined = take_chunks(rest);
    if (!joined) return false;
    body = *joined;
  } else {
    const size_t length = leading_number(text_after(head, "Content-Length: ", '\r'));
    if (length > rest.size()) return false;
    body = rest.substr(0, length);
    rest.remove_prefix(length);
  }

  const Step& step = round.steps[0];
  if (!head.starts_with(step.verb == Verb::get && run.order.siblings > 1 ? "HTTP/1.1 300" : "HTTP/1.1 20"))
    FAIL(printable(head.substr(0, head.find('\r'))), ": ", printable(body.substr(0, 200)));
  if (run.order.depth > 1) {
    check_batch(run, round, body);
  } else {
    run.check_text(step, body, joined ? text_after(body, "\n{\"cursor\":\"", '"') : "");
  }
  input = rest;
  return true;
}

}  // namespace

void through_http(Run& run) { over_sockets(run, {ask_http, take_http}); }

void into_file(Run& run) {
  std::ofstream file(run.order.path);
  for (Round round; run.begin(round); run.end(round)) {
    std::string lines;
    for (const Step& step : round.steps) append_line(run, step, "", lines);
    file << lines;
  }
  REQUIRE(file.flush().good());
}

}  // namespace gyre::test::load
