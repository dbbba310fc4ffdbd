#include "present/json.h"

#include <algorithm>

#include <fmt/chrono.h>
#include <kj/encoding.h>
#include <nlohmann/json.hpp>

#include "present/overview.h"

namespace gyre {
namespace {

bool is_utf8(std::string_view bytes) { return !kj::encodeUtf16({bytes.data(), bytes.size()}).hadErrors; }

std::string base64(std::string_view bytes) {
  return kj::encodeBase64(kj::arrayPtr(bytes.data(), bytes.size()).asBytes()).cStr();
}

void set_siblings(Json& object, const std::vector<std::string>& siblings) {
  if (std::ranges::all_of(siblings, is_utf8)) {
    object["siblings"] = siblings;
  } else {
    for (const std::string& sibling : siblings) object["siblings_base64"].push_back(base64(sibling));
  }
}

// RFC 3339, to the millisecond.
std::string timestamp(WallTime time) {
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(time.time_since_epoch() / 1s),
                     time.time_since_epoch() % 1s / 1ms);
}

std::string with_version(Json object, const Entry& entry, std::span<const Hop> path) {
  object["version"] = to_string(entry.version);
  if (entry.expires != kNeverExpires) object["expires"] = timestamp(entry.expires);
  if (!entry.context.empty()) object["context"] = entry.context;
  for (const Hop& hop : path) object["trace"].push_back({{"peer", hop.peer}, {"part", name_of(hop.part)}});
  return json_line(object);
}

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
    object[name + "_base64"] = base64(bytes);
  }
}

std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path) {
  Json object;
  set_bytes(object, "key", key);
  set_bytes(object, "value", entry.value);
  if (!entry.siblings.empty()) set_siblings(object, entry.siblings);
  return with_version(std::move(object), entry, path);
}

std::string write_json(std::string_view key, const Entry& written, std::span<const Hop> path) {
  Json object;
  set_bytes(object, "key", key);
  return with_version(std::move(object), written, path);
}

std::string status_json(const Status& status) {
  Json object = cluster_json(status);
  object["share_without_quorum"] = status.share_without_quorum;
  object["purge"] = {{"running", status.state->purge.running}, {"horizon", status.state->purge.horizon}};
  object["notes"] = status.notes;
  return json_line(object);
}

std::string ring_json(const Status& status) {
  Json object = cluster_json(status);
  const Placement placement(*status.state);
  for (const Span& span : placement.spans()) {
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
  if (table.ttl) object["ttl_seconds"] = seconds(*table.ttl);
  return json_line(object);
}

}  // namespace gyre
