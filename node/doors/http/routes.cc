#include "node/doors/http/routes.h"

#include <limits>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "base/text.h"

namespace gyre::http {
namespace {

using Names = std::vector<std::string_view>;

constexpr uint64_t kMaxBatchBytes = 16 * kMiB;
constexpr uint64_t kAnyLength = std::numeric_limits<uint64_t>::max();

Names for_data(Names own) {
  own.insert(own.end(), {"consistency", "timeout"});
  return own;
}

Names for_one_key(Names own) {
  own.insert(own.end(), {"key", "sort", "json", "trace"});
  return for_data(std::move(own));
}

Names for_selection(Names own) {
  own.insert(own.end(), {"key", "from", "to", "prefix", "where", "explain"});
  return for_data(std::move(own));
}

struct Variables {
  std::optional<std::string_view> table;
  std::string_view name;
};

std::optional<Variables> match(std::string_view pattern, std::string_view path) {
  constexpr std::string_view kTable = "{table}";
  Variables found;
  while (true) {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    if (!path.starts_with(literal)) return std::nullopt;
    pattern.remove_prefix(literal.size());
    path.remove_prefix(literal.size());
    if (pattern.empty()) return path.empty() ? std::optional(found) : std::nullopt;
    if (!pattern.starts_with(kTable)) return Variables{found.table, path};
    found.table = path.substr(0, path.find('/'));
    pattern.remove_prefix(kTable.size());
    path.remove_prefix(found.table->size());
  }
}

}  // namespace

std::span<const Route> routes() {
  static const std::vector<Route> all{
      {"GET", "/v1/tables/{table}/keys/{key}", get_key, for_one_key({"local"})},
      {"PUT", "/v1/tables/{table}/keys/{key}", put_key, for_one_key({"ttl", "context"}), kMaxValueBytes},
      {"DELETE", "/v1/tables/{table}/keys/{key}", delete_key, for_one_key({"context"})},
      {"POST", "/v1/tables/{table}/counters/{key}", increment_key, for_one_key({"by", "ttl"})},
      {"GET", "/v1/tables/{table}/replicas/{key}", locate_key, {"key", "sort", "timeout"}},

      {"GET", "/v1/tables/{table}/records", scan_records,
       for_selection({"fields", "order_by", "reverse", "limit", "cursor", "local"}), 0, true},
      {"GET", "/v1/tables/{table}/aggregate", aggregate_records,
       for_selection({"group_by", "sum", "avg", "min", "max"}), 0, true},
      {"POST", "/v1/tables/{table}/records", load_records, for_data({}), kAnyLength},
      {"POST", "/v1/tables/{table}/batch", run_batch, for_data({}), kMaxBatchBytes, true},

      {"GET", "/v1/tables", list_tables, {"timeout"}},
      {"GET", "/v1/tables/{table}", get_table, {"timeout"}},
      {"PUT",
       "/v1/tables/{table}",
       create_table,
       {"sort_key", "conflicts", "ttl", "partition", "split_at", "timeout"}},
      {"DELETE", "/v1/tables/{table}", drop_table, {"timeout"}},
      {"GET", "/v1/tables/{table}/indexes", list_indexes, {"timeout"}},
      {"GET", "/v1/tables/{table}/indexes/{index}", get_index, {"timeout"}},
      {"PUT",
       "/v1/tables/{table}/indexes/{index}",
       create_index,
       {"field", "global", "partition", "timeout"}},
      {"DELETE", "/v1/tables/{table}/indexes/{index}", drop_index, {"timeout"}},

      {"GET", "/v1/status", get_status, {"timeout"}},
      {"GET", "/v1/ring", get_ring, {"table", "timeout"}},
      {"GET", "/v1/hot", get_hot, {"timeout"}},
      {"GET", "/metrics", get_metrics},
      {"GET", "/openapi.json", get_description},
      {.method = "GET", .path = "/healthz", .handler = get_health, .open = true},
      {.method = "GET", .path = "/readyz", .handler = get_readiness, .open = true},
      {.method = "GET", .path = "/", .handler = get_dashboard, .open = true},
      {.method = "GET", .path = "/dashboard/{file}", .handler = get_dashboard, .open = true},
  };
  return all;
}

const Route* find_route(Call& call, std::string_view path) {
  const std::string_view asked = call.head().method;
  const std::string_view method = asked == "HEAD" ? "GET" : asked;
  std::string allowed;
  for (const Route& route : routes()) {
    const std::optional<Variables> variables = match(route.path, path);
    if (!variables) continue;
    if (route.method == method) {
      if (variables->table) call.table = percent_decoded(*variables->table);
      call.name = percent_decoded(variables->name);
      return &route;
    }
    allowed.append(allowed.empty() ? "" : ", ").append(route.method == "GET" ? "GET, HEAD" : route.method);
  }
  if (allowed.empty()) {
    call.responder.fail({404, fmt::format("there is no path {}. /openapi.json describes those that there are",
                                          printable(path.substr(0, 256)))});
  } else {
    call.responder.fail({405, "the methods of this path are " + allowed}, "Allow: " + allowed + "\r\n");
  }
  return nullptr;
}

}  // namespace gyre::http
