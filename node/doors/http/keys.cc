// Requests for one record. A value travels as the body, byte for byte, and its version as the ETag.

#include <utility>

#include "node/doors/http/routes.h"
#include "present/json.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::http {
namespace {

// Clients resolve the keys `.` and `..` in a path, however they are spelt. So a key may also be a parameter.
void find_key(Call& call) {
  std::optional<std::string> key = call.parameters.text("key");
  if (key && !call.name.empty()) throw Problem(400, "the key is given both in the path and as a parameter");
  if (key) call.name = std::move(*key);
}

std::unique_ptr<Exchange> ask_of_key(Call& call, Action action, Presenter present) {
  Request request = call.request(std::move(action));
  request.sort = call.parameters.text("sort");
  request.trace = call.parameters.flag("trace");
  call.parameters.flag("json");  // Refused now if it is malformed, and not once the write is done.
  return ask(call, std::move(request), present);
}

bool wants_json(const Call& call) { return call.parameters.flag("json") || call.parameters.flag("trace"); }

std::string etag_of(const Entry& entry) { return '"' + to_string(entry.version) + '"'; }

// Siblings have a context in place of one version.
std::string headers_of(const Entry& entry) {
  std::string headers = entry.context.empty() ? "ETag: " + etag_of(entry) : "Gyre-Context: " + entry.context;
  if (entry.expires != kNeverExpires) headers += "\r\nGyre-Expires: " + format_timestamp(entry.expires);
  return headers + "\r\n";
}

bool lists(std::string_view header, const Entry& entry) {
  return header == "*" || (entry.context.empty() && header.find(etag_of(entry)) != std::string_view::npos);
}

Condition condition_of(const Head& head) {
  if (head.if_none_match && head.if_none_match != "*")
    throw Problem(400, "in a write, If-None-Match can only be *");
  Condition condition{.absent = head.if_none_match.has_value()};
  if (!head.if_match) return condition;
  const std::string_view tag = *head.if_match;
  if (tag.size() < 2 || !tag.starts_with('"') || tag.find('"', 1) != tag.size() - 1)
    throw Problem(400, "in a write, If-Match takes one ETag, with its quotes");
  condition.version = parse_stamp(tag.substr(1, tag.size() - 2));
  if (!condition.version) throw Problem(412, "the ETag in If-Match is not one that Gyre gave");
  return condition;
}

void present_value(Call& call, Reply& reply) {
  const auto& entry = std::get<Entry>(reply.result);
  const Head& head = call.head();
  const std::string headers = headers_of(entry);
  if (head.if_match &&
      (!lists(*head.if_match, entry) || head.if_match->find("W/" + etag_of(entry)) != std::string::npos))
    throw Problem(412, "the key has another version");
  if (head.if_none_match && lists(*head.if_none_match, entry))
    return call.responder.send({.status = 304, .headers = headers});
  if (wants_json(call) || entry.siblings.size() > 1) {
    return call.responder.send({.status = wants_json(call) ? 200U : 300U,
                                .body = entry_json(call.name, entry, reply.path),
                                .headers = headers});
  }
  call.responder.send({.type = "application/octet-stream", .body = entry.value, .headers = headers});
}

void present_write(Call& call, Reply& reply) {
  const auto& written = std::get<Entry>(reply.result);
  const bool json = wants_json(call);
  call.responder.send({.status = json ? 200U : 204U,
                       .body = json ? write_json(call.name, written, reply.path) : "",
                       .headers = call.head().method == "PUT" ? headers_of(written) : ""});
}

void present_sum(Call& call, Reply& reply) {
  const auto& sum = std::get<Entry>(reply.result);
  call.responder.send({.body = wants_json(call) ? entry_json(call.name, sum, reply.path) : sum.value + '\n',
                       .headers = headers_of(sum)});
}

void present_location(Call& call, Reply& reply) {
  const auto& status = std::get<Status>(reply.result);
  call.responder.send_json(
      location_json(status, Atlas(status).locate(call.table, call.name, call.parameters.text("sort"))));
}

}  // namespace

std::unique_ptr<Exchange> get_key(Call& call) {
  find_key(call);
  return ask_of_key(call, Get{call.name, call.parameters.flag("local")}, present_value);
}

std::unique_ptr<Exchange> put_key(Call& call) {
  find_key(call);
  return ask_of_key(call,
                    Put{.key = call.name,
                        .ttl = call.parameters.duration("ttl"),
                        .condition = condition_of(call.head()),
                        .context = call.parameters.text("context").value_or("")},
                    present_write);
}

std::unique_ptr<Exchange> delete_key(Call& call) {
  find_key(call);
  return ask_of_key(
      call, Delete{call.name, condition_of(call.head()), call.parameters.text("context").value_or("")},
      present_write);
}

std::unique_ptr<Exchange> increment_key(Call& call) {
  find_key(call);
  return ask_of_key(
      call, Increment{call.name, call.parameters.integer("by").value_or(1), call.parameters.duration("ttl")},
      present_sum);
}

std::unique_ptr<Exchange> locate_key(Call& call) {
  find_key(call);
  if (const auto fault = Request{.action = Get{call.name}, .sort = call.parameters.text("sort")}.fault())
    throw Problem(400, *fault);
  return ask(call, call.request(Inspect{}), present_location);
}

}  // namespace gyre::http
