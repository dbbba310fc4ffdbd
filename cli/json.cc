#include "cli/json.h"

#include <kj/encoding.h>
#include <nlohmann/json.hpp>

#include "cli/overview.h"

namespace gyre::cli {
namespace {

using Json = nlohmann::ordered_json;

// ASCII, because some control characters lie beyond it and JSON would let them through to a terminal.
std::string line(const Json& object) {
  return object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

void set_bytes(Json& object, const std::string& name, std::string_view bytes) {
  const kj::ArrayPtr<const char> array(bytes.data(), bytes.size());
  if (kj::encodeUtf16(array).hadErrors) {
    object[name + "_base64"] = kj::encodeBase64(array.asBytes()).cStr();
  } else {
    object[name] = bytes;
  }
}

std::string with_version(Json object, const Stamp& version, std::span<const Hop> path) {
  object["version"] = to_string(version);
  for (const Hop& hop : path) object["trace"].push_back({{"peer", hop.peer}, {"part", name_of(hop.part)}});
  return line(object);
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
               {"requests_per_second", row.report.requests_per_second},
               {"tokens", row.tokens},
               {"weight", row.weight},
               {"zone", row.zone}};
  if (row.incoming > 0) peer["progress"] = row.progress;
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

std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path) {
  Json object;
  set_bytes(object, "key", key);
  set_bytes(object, "value", entry.value);
  return with_version(std::move(object), entry.version, path);
}

std::string write_json(std::string_view key, const Stamp& version, std::span<const Hop> path) {
  Json object;
  set_bytes(object, "key", key);
  return with_version(std::move(object), version, path);
}

std::string status_json(const Status& status) {
  Json object = cluster_json(status);
  object["share_without_quorum"] = status.share_without_quorum;
  object["notes"] = status.notes;
  return line(object);
}

std::string ring_json(const Status& status) {
  Json object = cluster_json(status);
  const Placement placement(*status.state);
  for (const Span& span : placement.spans()) {
    Json arc = {{"first", format_token(first_token(span))}, {"last", format_token(last_token(span))}};
    set_replicas(arc, span, status);
    object["arcs"].push_back(std::move(arc));
  }
  return line(object);
}

std::string location_json(const Status& status, std::string_view key) {
  Json object = {{"token", format_token(token_of(key))}};
  set_replicas(object, Placement(*status.state).span_at(stored_key(TableId::standard, key)), status);
  return line(object);
}

std::string settings_json(const Settings& settings) {
  return line({{"replicas", settings.replicas},
               {"evict_after_seconds", seconds(settings.evict_after)},
               {"transfer_bytes_per_second", settings.transfer_bytes_per_second}});
}

}  // namespace gyre::cli
