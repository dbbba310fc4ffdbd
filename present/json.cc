#include "present/json.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "present/outlook.h"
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

void set_keepers(Json& object, const Keepers& keepers, const Status& status) {
  object["replicas"] = addresses_of(keepers.now, status);
  if (!keepers.next.empty()) object["moving_to"] = addresses_of(keepers.next, status);
}

void set_border(Json& object, const std::string& name, const std::optional<Border>& border) {
  if (!border) return;
  set_bytes(object, name, spelling(border->key));
  if (!border->sort.empty()) set_bytes(object, name + "_sort", spelling(border->sort));
}

Json region_json(const Region& region) {
  Json object = Json::object();
  if (!region.table.empty()) object["table"] = region.table;
  if (!region.index.empty()) object["index"] = region.index;
  object["label"] = label_of(region);
  if (region.kind == Region::Kind::key) set_bytes(object, "key", spelling(region.key));
  set_border(object, "from", region.from);
  set_border(object, "to", region.to);
  if (region.kind == Region::Kind::tokens) {
    object["first"] = format_token(region.first);
    object["last"] = format_token(region.last);
  }
  return object;
}

Json tracts_json(std::span<const TractRow> tracts, const Status& status) {
  Json array = Json::array();
  for (const TractRow& tract : tracts) {
    Json& object = array.emplace_back(region_json(tract.region));
    if (tract.bytes) object["bytes"] = *tract.bytes;
    set_keepers(object, tract.keepers, status);
    if (!tract.pinned_to.empty()) object["pinned_to"] = addresses_of(tract.pinned_to, status);
    for (const Keepers& bucket : tract.buckets) set_keepers(object["buckets"].emplace_back(), bucket, status);
  }
  return array;
}

Json spots_json(std::span<const HotSpot> spots, const Status& status) {
  Json array = Json::array();
  for (const HotSpot& spot : spots) {
    Json& object = array.emplace_back(region_json(spot.region));
    object["reads_per_second"] = spot.reads;
    object["writes_per_second"] = spot.writes;
    object["share"] = spot.share;
    set_keepers(object, spot.keepers, status);
  }
  return array;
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
               {"file_bytes", row.report.file_bytes},
               {"tombstones", row.report.remains},
               {"hints", row.report.hints},
               {"requests_per_second", row.report.requests_per_second},
               {"median_latency_seconds", seconds(row.report.median_latency)},
               {"p99_latency_seconds", seconds(row.report.p99_latency)},
               {"next_share", row.next_share},
               {"received_bytes", row.received_bytes},
               {"tokens", row.tokens},
               {"weight", row.weight},
               {"zone", row.zone},
               {"newest_protocol", row.report.newest_protocol},
               {"draining", row.report.draining}};
  if (row.incoming > 0) peer["progress"] = row.progress;
  if (!row.report.disk_fault.empty()) peer["disk_fault"] = row.report.disk_fault;
  if (row.evict_in) peer["evict_in_seconds"] = seconds(*row.evict_in);
  return peer;
}

Json cluster_json(const Status& status) {
  Json cluster = {{"cluster", to_string(status.state->cluster)},
                  {"epoch", status.state->epoch},
                  {"settled", status.settled},
                  {"staged", status.staged}};
  for (const PeerRow& row : peer_rows(status)) cluster["peers"].push_back(peer_json(row));
  return cluster;
}

}  // namespace

// ASCII, because some control characters lie beyond it and JSON would let them through to a terminal.
std::string json_line(const Json& object) {
  return object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

void set_bytes(Json& object, const std::string& name, std::string_view bytes) {
  spell_named(name, bytes, [&](std::string_view spelt_name, std::string_view text) {
    object[std::string(spelt_name)] = text;
  });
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
  object["rebalance"] = name_of(status.state->settings.rebalance);
  object["protocol"] = status.state->protocol;
  if (status.state->move) object["move"] = {{"progress", move_progress(peer_rows(status))}};
  object["share_without_quorum"] = status.share_without_quorum;
  object["purge"] = {{"running", status.state->purge.running}, {"horizon", status.state->purge.horizon}};
  object["notes"] = status.notes;
  return json_line(object);
}

std::string ring_json(const Status& status, const std::optional<std::string>& table) {
  const Atlas atlas(status);
  Json object = cluster_json(status);
  object["arcs"] = Json::array();
  for (const Span& span : atlas.arcs(table)) {
    Json arc = {{"first", format_token(first_token(span.range))},
                {"last", format_token(last_token(span.range))}};
    set_keepers(arc, {span.current.peers, span.next.peers}, status);
    object["arcs"].push_back(std::move(arc));
  }
  object["ranges"] = tracts_json(atlas.tracts(table), status);
  return json_line(object);
}

std::string location_json(const Status& status, const Location& location) {
  Json object = {{"token", format_token(location.token)}};
  set_keepers(object, location.keepers, status);
  if (!location.tracts.empty()) object["ranges"] = tracts_json(location.tracts, status);
  if (location.bucket) object["bucket"] = *location.bucket;
  return json_line(object);
}

std::string hot_json(const Status& status) {
  const HotSpots hot = Atlas(status).hot_spots();
  Json object = {{"requests_per_second", hot.requests}};
  object["keys"] = spots_json(hot.keys, status);
  object["ranges"] = spots_json(hot.ranges, status);
  return json_line(object);
}

std::string outlook_json(const Status& status) {
  Outlook outlook = outlook_of(status);
  Json object = {{"plan", outlook.plan ? Json(*outlook.plan) : Json()},
                 {"running", outlook.running},
                 {"changes", outlook.changes},
                 {"bytes_to_move", outlook.forecast.bytes_to_move},
                 {"measured", outlook.measured}};
  for (const PeerRow& row : peer_rows(status)) {
    const auto [before, after] = outlook.forecast.peers[row.id];
    object["peers"].push_back({{"id", to_string(row.id)},
                               {"address", row.address},
                               {"share", before.share},
                               {"next_share", after.share},
                               {"bytes", before.bytes},
                               {"next_bytes", after.bytes}});
  }
  object["notes"] = status.notes;
  return json_line(object);
}

std::string settings_json(const Settings& settings) {
  return json_line({{"replicas", settings.replicas},
                    {"evict_after_seconds", seconds(settings.evict_after)},
                    {"transfer_bytes_per_second", settings.transfer_bytes_per_second},
                    {"rebalance", name_of(settings.rebalance)},
                    {"range_bytes", settings.range_bytes}});
}

std::string table_json(const Table& table) {
  Json object = {{"name", table.name},
                 {"conflicts", name_of(table.conflicts)},
                 {"partition", partitioning_of(table.id)}};
  // One list has one encoding.
  const bool as_text = std::ranges::all_of(table.split_at, is_utf8);
  for (const std::string& key : table.split_at)
    object[as_text ? "split_at" : "split_at_base64"].push_back(as_text ? key : to_base64(key));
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
  if (index.global) object["partition"] = partitioning_of(index.id);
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
  for (const Plan::Visit& visit : plan.visits) {
    Json& range = object["ranges"].emplace_back(region_json(region_of(plan, visit)));
    range["buckets"] = visit.buckets;
    range["pinned"] = visit.pinned;
  }
  if (!path.empty()) object["peers"] = peers_asked(path);
  return json_line(object);
}

}  // namespace gyre
