#include "present/json.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre {
namespace {

constexpr size_t kMostCauseBytes = 300;

struct FaultFinder final : Json::json_sax_t {
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(Json::binary_t&) override { return true; }
  bool start_object(size_t) override { return true; }
  bool key(std::string&) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t) override { return true; }
  bool end_array() override { return true; }

  // The library's message has its own numbers before the cause, and after it a token of any length.
  bool parse_error(size_t bytes_read, const std::string& /*token*/, const Json::exception& error) override {
    std::string_view cause = error.what();
    cause = cause.substr(0, std::min(cause.find("; last read"), kMostCauseBytes));
    if (const size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    fault = {bytes_read - 1, printable(cause)};
    return false;
  }

  std::optional<JsonFault> fault;
};

void set_replicas(Json& object, const Span& span, const Status& status) {
  object["replicas"] = addresses_of(span.current.peers, status);
  if (span.moving()) object["moving_to"] = addresses_of(span.next.peers, status);
}

Json peer_json(const PeerRow& row) {
  Json peer = {{"id", to_string(row.id)},
               {"address", row.address},
               {"state", name_of(row.liveness)},
               {"role", name_of(row.role)},
               {"version", row.report.version},
               {"share", row.share},
               {"records", row.report.records},
               {"bytes", row.report.bytes},
               {"tombstones", row.report.remains},
               {"hints", row.report.hints},
               {"requests_per_second", row.report.requests_per_second},
               {"median_latency_seconds", seconds(row.report.median_latency)},
               {"p99_latency_seconds", seconds(row.report.p99_latency)},
               {"next_share", row.next_share},
               {"received_bytes", row.received_bytes},
               {"tokens", row.tokens},
               {"weight", row.weight},
               {"zone", row.zone}};
  if (row.incoming > 0) peer["progress"] = row.progress;
  if (!row.report.disk_fault.empty()) peer["disk_fault"] = row.report.disk_fault;
  if (row.evict_in) peer["evict_in_seconds"] = seconds(*row.evict_in);
  return peer;
}

Json cluster_json(const Status& status) {
  Json cluster = {{"cluster", to_string(status.state->cluster)},
                  {"epoch", status.state->epoch},
                  {"settled", status.settled}};
  for (const PeerRow& row : peer_rows(status)) cluster["peers"].push_back(peer_json(row));
  return cluster;
}

}  // namespace

// ASCII, because some control characters lie beyond it and JSON would let them through to a terminal.
std::string json_line(const Json& object) {
  return object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

void set_bytes(Json& object, const std::string& name, std::string_view bytes) {
  if (is_utf8(bytes)) {
    object[name] = bytes;
  } else {
    object[name + "_base64"] = to_base64(bytes);
  }
}

std::optional<JsonFault> find_json_fault(std::string_view text) {
  FaultFinder finder;
  Json::sax_parse(text, &finder);
  return finder.fault;
}

std::string status_json(const Status& status) {
  Json object = cluster_json(status);
  object["self"] = to_string(status.self);
  object["replicas"] = status.state->settings.replicas;
  if (status.state->move) object["move"] = {{"progress", move_progress(peer_rows(status))}};
  object["share_without_quorum"] = status.share_without_quorum;
  object["purge"] = {{"running", status.state->purge.running}, {"horizon", status.state->purge.horizon}};
  object["notes"] = status.notes;
  return json_line(object);
}

std::string ring_json(const Status& status) {
  Json object = cluster_json(status);
  for (const Span& span : arcs_of(*status.state)) {
    Json arc = {{"first", format_token(first_token(span))}, {"last", format_token(last_token(span))}};
    set_replicas(arc, span, status);
    object["arcs"].push_back(std::move(arc));
  }
  return json_line(object);
}

std::string location_json(const Status& status, std::string_view stored) {
  Json object = {{"token", format_token(token_at(stored))}};
  set_replicas(object, Placement(*status.state).span_at(stored), status);
  return json_line(object);
}

std::string settings_json(const Settings& settings) {
  return json_line({{"replicas", settings.replicas},
                    {"evict_after_seconds", seconds(settings.evict_after)},
                    {"transfer_bytes_per_second", settings.transfer_bytes_per_second}});
}

std::string table_json(const Table& table) {
  Json object = {{"name", table.name}, {"conflicts", name_of(table.conflicts)}};
  if (table.sort_key != SortKey::none) object["sort_key"] = name_of(table.sort_key);
  if (table.ttl) object["ttl_seconds"] = seconds(*table.ttl);
  for (const Index& index : table.indexes) object["indexes"].push_back(index.name);
  return json_line(object);
}

std::string index_json(const Status& status, const Table& table, const Index& index,
                       const std::optional<Coverage>& coverage) {
  Json object = {{"name", index.name}, {"table", table.name}};
  set_bytes(object, "field", index.field);
  object["global"] = index.global;
  object["ready"] = index.ready;
  if (!index.ready) object["progress"] = build_progress(status, index);
  if (coverage) {
    object["records"] = coverage->records;
    object["lacking"] = coverage->lacking;
    object["not_json"] = coverage->not_json;
  }
  return json_line(object);
}

std::string plan_json(const Plan& plan, std::span<const Hop> path) {
  Json object = {{"access", name_of(plan.access)}};
  if (!plan.index.empty()) object["index"] = plan.index;
  object["sorts"] = plan.sorts;
  object["examined"] = plan.examined;
  if (!plan.building.empty()) object["building"] = plan.building;
  if (!path.empty()) object["peers"] = peers_asked(path);
  return json_line(object);
}

}  // namespace gyre
