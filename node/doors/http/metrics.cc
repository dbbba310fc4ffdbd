#include "node/doors/http/metrics.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include <prometheus/text_serializer.h>

#include "node/cluster/advice.h"
#include "node/peer.h"
#include "present/outcome_names.h"
#include "present/overview.h"

namespace gyre::http {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Families = std::vector<MetricFamily>;
using Labels = std::vector<ClientMetric::Label>;

constexpr auto kKinds = std::to_array(
    {"get",          "put",          "delete",     "increment",    "update",     "scan", "aggregate",
     "status",       "leave",        "remove",     "weight",       "settings",   "plan", "commit",
     "cancel",       "create_table", "drop_table", "create_index", "drop_index", "pin",  "spread",
     "create_token", "revoke_token", "audit",      "compact"});
static_assert(kKinds.size() == std::variant_size_v<Action>);

static_assert(kOutcomeNames.size() == Traffic::Tally().by_outcome.size());

ClientMetric gauge(auto value, Labels labels = {}) {
  return {.label = std::move(labels), .gauge = {static_cast<double>(value)}};
}

void add_gauges(Families& families, const char* name, const char* help, std::vector<ClientMetric> gauges) {
  families.push_back({name, help, MetricType::Gauge, std::move(gauges)});
}

void add_gauge(Families& families, const char* name, const char* help, auto value) {
  add_gauges(families, name, help, {gauge(value)});
}

ClientMetric::Histogram histogram_of(const Traffic::Tally& tally) {
  ClientMetric::Histogram histogram{.sample_sum = seconds(tally.time)};
  for (size_t bucket = 0; bucket < tally.by_latency.size(); ++bucket) {
    histogram.sample_count += tally.by_latency[bucket];
    const bool last = bucket == Traffic::kBounds.size();
    histogram.bucket.push_back({histogram.sample_count, last ? std::numeric_limits<double>::infinity()
                                                             : seconds(Traffic::kBounds[bucket])});
  }
  return histogram;
}

// Every series is there from the start, since a rate cannot see the step that creates one.
void add_traffic(Families& families, const Traffic& traffic) {
  MetricFamily counts{"gyre_requests_total", "Requests that this peer has answered.", MetricType::Counter};
  MetricFamily times{"gyre_request_duration_seconds", "From a request's arrival to its answer.",
                     MetricType::Histogram};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    const Traffic::Tally& tally = traffic.tally(kind);
    for (size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
      counts.metric.push_back({.label = {{"kind", kKinds[kind]}, {"outcome", kOutcomeNames[outcome]}},
                               .counter = {static_cast<double>(tally.by_outcome[outcome])}});
    }
    times.metric.push_back({.label = {{"kind", kKinds[kind]}}, .histogram = histogram_of(tally)});
  }
  families.push_back(std::move(counts));
  families.push_back(std::move(times));
}

void add_storage(Families& families, const Report& report) {
  add_gauge(families, "gyre_records", "Values that this peer holds.", report.records);
  add_gauge(families, "gyre_stored_bytes", "The size of the records that this peer holds.", report.bytes);
  add_gauge(families, "gyre_file_bytes", "The size of this peer's files, with their free pages.",
            report.file_bytes);
  add_gauge(families, "gyre_tombstones", "Tombstones and Paxos state that await a purge.", report.remains);
  add_gauge(families, "gyre_hints", "Writes kept for replicas that could not be reached.", report.hints);
  add_gauge(families, "gyre_disk_fault", "1 while this peer's disk is failing.", !report.disk_fault.empty());
  add_gauge(families, "gyre_index_builds", "Indexes that this peer is building.", report.builds.size());
}

// No key is named: each would make a series of its own, and keys may be secret.
void add_heat(Families& families, const Heat& heat) {
  uint32_t most = 0;
  for (const Heat::Spot& key : heat.keys) most = std::max(most, key.requests());
  add_gauge(families, "gyre_hottest_key_ratio", "The busiest key's part of this peer's requests for keys.",
            most / static_cast<double>(std::max({heat.requests, most, 1U})));
}

void add_cluster(Families& families, const Context& context, const Report& report) {
  const ClusterState& state = context.view.state();
  std::vector<ClientMetric> peers;
  for (const Liveness liveness : {Liveness::alive, Liveness::suspect, Liveness::dead}) {
    const auto has_it = [&](const Member& member) {
      return context.gossip.health(member.id)->liveness == liveness;
    };
    peers.push_back(
        gauge(std::ranges::count_if(state.members, has_it), {{"state", std::string(name_of(liveness))}}));
  }
  add_gauges(families, "gyre_peers", "Members of the cluster, as this peer sees them.", std::move(peers));
  add_gauge(families, "gyre_epoch", "The number of the newest cluster state that this peer knows.",
            state.epoch);
  add_gauge(families, "gyre_protocol", "The protocol version that the cluster uses.", state.protocol);
  add_gauge(families, "gyre_no_quorum_ratio", "The part of the keys that has no quorum.",
            share_without_quorum(context));
  add_gauge(families, "gyre_ranges", "Key ranges, and keys that are pinned or spread.",
            state.layout.tracts.size());

  const Report of_move = state.move && report.move == state.move->since ? report : Report{};
  add_gauge(families, "gyre_move_running", "1 while ranges are changing hands.", state.move.has_value());
  add_gauge(families, "gyre_move_progress_ratio", "How much this peer has of what the running move gives it.",
            of_move.progress);
  add_gauge(families, "gyre_move_received_bytes", "What this peer has received in the running move.",
            of_move.moved_bytes);
}

}  // namespace

std::string metrics_of(Peer& peer) {
  const Context& context = peer.context();
  const Report& report = context.gossip.health(context.self())->report;
  Families families;
  add_gauges(families, "gyre_build_info", "Always 1.", {gauge(1, {{"version", GYRE_VERSION}})});
  add_gauge(families, "gyre_ready", "1 while this peer can serve requests.", peer.ready());
  add_gauge(families, "gyre_draining", "1 while this peer is about to stop.", report.draining);
  add_gauge(families, "gyre_newest_protocol", "The newest protocol version that this peer supports.",
            report.newest_protocol);
  add_gauge(families, "gyre_changes_staged", "1 while changes wait for an operator to commit them.",
            peer.staged());
  add_traffic(families, peer.traffic());
  add_heat(families, report.heat);
  add_storage(families, report);
  if (context.view.shared_state()) add_cluster(families, context, report);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace gyre::http
