// What a peer answers by itself, with no request to the cluster.

#include <algorithm>
#include <array>

#include "node/doors/http/routes.h"

namespace gyre::http {
namespace {

struct File {
  std::string_view name;
  std::string_view type;
  std::string_view text;
};

constexpr auto kFiles = std::to_array<File>({
#include "generated/files.inc"
});

constexpr std::string_view kText = "text/plain; charset=utf-8";
// Its own files and this peer's API, and nothing else. With Trusted Types, no string can become markup.
constexpr std::string_view kDashboardPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

std::unique_ptr<Exchange> answer(Call& call, const Response& response) {
  call.responder.send(response);
  return nullptr;
}

std::unique_ptr<Exchange> answer_with_file(Call& call, std::string_view name) {
  const auto* file = std::ranges::find(kFiles, name, &File::name);
  if (file == kFiles.end()) throw Problem(404, "the dashboard has no such file");
  return answer(call, {.type = file->type, .body = file->text, .policy = kDashboardPolicy});
}

}  // namespace

std::unique_ptr<Exchange> get_health(Call& call) { return answer(call, {.type = kText, .body = "ok\n"}); }

std::unique_ptr<Exchange> get_readiness(Call& call) {
  if (!call.backend.ready()) throw Problem(503, "this peer cannot serve requests now. See `gyre status`");
  return answer(call, {.type = kText, .body = "ready\n"});
}

std::unique_ptr<Exchange> get_metrics(Call& call) {
  return answer(call, {.type = "text/plain; version=0.0.4; charset=utf-8", .body = call.backend.metrics()});
}

std::unique_ptr<Exchange> get_description(Call& call) { return answer_with_file(call, "openapi.json"); }

std::unique_ptr<Exchange> get_dashboard(Call& call) {
  return answer_with_file(call, "dashboard/" + (call.name.empty() ? "index.html" : call.name));
}

}  // namespace gyre::http
