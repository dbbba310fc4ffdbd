#include "node/doors/http/responder.h"

#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "present/json.h"

namespace gyre::http {
namespace {

constexpr auto kStatusByOutcome = std::to_array<unsigned>({200, 404, 400, 503, 504, 412, 403, 500});

// `connection` is that header's line, if any.
void write_head(std::string& out, const Response& response, bool chunked, std::string_view connection) {
  out.append("HTTP/1.1 ").append(fmt::format_int(response.status).c_str()).append(" ");
  out.append(reason_phrase(response.status)).append("\r\n");
  if (response.status != 204 && response.status != 304) {
    out.append("Content-Type: ").append(response.type);
    out.append(chunked ? "\r\nTransfer-Encoding: chunked" : "\r\nContent-Length: ");
    if (!chunked) out.append(fmt::format_int(response.body.size()).c_str());
    out.append("\r\nContent-Security-Policy: ").append(response.policy);
    out.append("\r\nX-Content-Type-Options: nosniff\r\n");
  }
  // A browser knows only Basic, and prompts for it.
  if (response.status == 401)
    out.append("WWW-Authenticate: Bearer realm=\"Gyre\"\r\nWWW-Authenticate: Basic realm=\"Gyre\"\r\n");
  if (response.status == 503) out.append("Retry-After: 1\r\n");
  out.append("Cross-Origin-Resource-Policy: same-origin\r\nCache-Control: no-store\r\n");
  out.append(response.headers).append(connection).append("\r\n");
}

constexpr std::string_view kClose = "Connection: close\r\n";

}  // namespace

Problem::Problem(const Reply& failure)
    : Problem(kStatusByOutcome.at(static_cast<size_t>(failure.outcome)),
              failure.outcome == Outcome::not_found ? "no such key" : failure.error) {}

// A body that is left unread would be taken for the next request.
void Responder::begin(const Response& response, bool chunked) {
  keep_alive_ = request_.done() && request_.head().keep_alive && !last_;
  const std::string_view stay = request_.head().old ? "Connection: keep-alive\r\n" : "";
  write_head(connection_.output(), response, chunked, keep_alive_ ? stay : kClose);
  state_ = chunked && !head_only() ? State::streaming : State::done;
}

void Responder::send(const Response& response) {
  begin(response, false);
  if (!head_only()) connection_.output() += response.body;
}

void Responder::stream(std::string_view lines) {
  if (lines.empty()) return;
  if (state_ == State::silent) begin({.type = kJsonLines}, true);
  if (state_ == State::streaming)
    connection_.output().append(fmt::format("{:x}\r\n", lines.size())).append(lines).append("\r\n");
}

void Responder::end_stream() {
  if (state_ == State::silent) begin({.type = kJsonLines}, true);
  if (state_ == State::streaming) connection_.output() += "0\r\n\r\n";
  state_ = State::done;
}

void Responder::fail(const Problem& problem, std::string_view headers) {
  const std::string json = problem_json(problem);
  if (state_ == State::silent) {
    send({.status = problem.status, .body = json, .headers = headers});
  } else if (state_ == State::streaming) {
    stream(json);
    state_ = State::broken;
  }
}

std::string problem_json(const Problem& problem) {
  Json object = {{"error", problem.what()}, {"status", problem.status}};
  if (problem.line != 0) object["line"] = problem.line;
  return json_line(object);
}

std::string last_response(const Problem& problem) {
  const std::string json = problem_json(problem);
  std::string out;
  write_head(out, {.status = problem.status, .body = json}, false, kClose);
  return out + json;
}

}  // namespace gyre::http
