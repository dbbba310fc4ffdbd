// Writes the response to one request: all at once, or as a stream of JSON Lines.
#pragma once

#include <string>
#include <string_view>

#include "node/doors/conversation.h"
#include "node/doors/http/problem.h"
#include "node/doors/http/reader.h"

namespace gyre::http {

inline constexpr std::string_view kJson = "application/json";
inline constexpr std::string_view kJsonLines = "application/x-ndjson";

struct Response {
  unsigned status = 200;
  std::string_view type = kJson;
  std::string_view body;
  // Whole lines, and never with a user's bytes in them.
  std::string_view headers;
  // By default a browser runs nothing of it, whatever it takes it for.
  std::string_view policy = "sandbox; default-src 'none'";
};

class Responder {
 public:
  Responder(Connection& connection, const Reader& request) : connection_(connection), request_(request) {}

  void invite_body() { connection_.output() += "HTTP/1.1 100 Continue\r\n\r\n"; }

  void send(const Response& response);
  void send_json(std::string_view json) { send({.body = json}); }

  // The status goes out with the first lines, so a failure before them still gets its own.
  void stream(std::string_view lines);
  void end_stream();
  // Within a stream, this sends the error as a line and then breaks off with no last chunk. So even a client
  // that never looks at the lines cannot take what it has for the whole answer.
  void fail(const Problem& problem, std::string_view headers = "");

  // No request will be served after this one.
  void make_last() { last_ = true; }

  bool done() const { return state_ == State::done || state_ == State::broken; }
  // Whether another request may follow.
  bool keeps_alive() const { return state_ != State::broken && keep_alive_; }

 private:
  enum class State : uint8_t { silent, streaming, done, broken };

  void begin(const Response& response, bool chunked);
  bool head_only() const { return request_.head().method == "HEAD"; }

  Connection& connection_;
  const Reader& request_;
  State state_ = State::silent;
  bool keep_alive_ = false;
  bool last_ = false;
};

// One line of JSON, with `error`, `status` and perhaps `line`.
std::string problem_json(const Problem& problem);
// A whole response, after which the connection closes.
std::string last_response(const Problem& problem);

}  // namespace gyre::http
