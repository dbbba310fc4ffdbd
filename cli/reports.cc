#include "cli/reports.h"

#include <algorithm>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/tabulate.h"
#include "present/overview.h"
#include "present/regions.h"

namespace gyre::cli {
namespace {

std::string prospect(const PeerRow& row, const ClusterState& state) {
  if (row.report.draining && row.liveness != Liveness::dead) return "stopping";
  if (row.evict_in) return "evicted in " + format_countdown(*row.evict_in);
  if (row.role == Role::evicted) return "evicted";
  if (row.role == Role::lost) return "removed by force";
  if (row.incoming > 0 && row.liveness != Liveness::dead) return "received " + format_progress(row.progress);
  return awaits_commit(state, row.id) ? "staged" : "";
}

std::string visits_of(const Plan& plan) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> visits;
  for (const Plan::Visit& visit : std::span(plan.visits).first(std::min(plan.visits.size(), kMostShown))) {
    visits.push_back(label_of(region_of(plan, visit)) + (visit.pinned ? ", pinned" : "") +
                     (visit.buckets > 1 ? fmt::format(", in {} buckets", visit.buckets) : ""));
  }
  if (plan.visits.size() > kMostShown)
    visits.push_back(fmt::format("and {} more", plan.visits.size() - kMostShown));
  return fmt::format("{}: {}", plan.visits.size(), fmt::join(visits, "; "));
}

std::string way_of(const Plan& plan) {
  switch (plan.access) {
    case Plan::Access::table:
      return !plan.visits.empty() && is_ordered(table_at(plan.visits[0].begin))
                 ? "a scan of the table's ranges"
                 : "a parallel scan of the table";
    case Plan::Access::key:
      return "a scan of one key, on its replicas";
    case Plan::Access::local_index:
      return "the local index " + plan.index;
    case Plan::Access::global_index:
      return "the global index " + plan.index;
  }
  return "";
}

}  // namespace

std::string activity(const Status& status) {
  if (status.state->move) return "moving data, " + format_progress(move_progress(peer_rows(status)));
  if (!status.settled) return "settling";
  return status.staged ? "changes staged" : "settled";
}

std::string heading(const Status& status) {
  return fmt::format(
      "Cluster {}, epoch {}: {}, {} of each key, {}\n\n", to_string(status.state->cluster),
      status.state->epoch, counted(status.peers.size(), "peer", "peers"),
      counted(std::min<size_t>(status.state->layout.ring.replicas, status.state->layout.ring.holders.size()),
              "copy", "copies"),
      activity(status));
}

std::string notes_report(const Status& status) {
  std::string text;
  for (const std::string& note : status.notes) text += fmt::format("\n{}\n", legible(note));
  return text;
}

std::string status_report(const Status& status) {
  std::vector<Row> table = {{"ID", "ADDRESS", "STATE", "ROLE", "SHARE", "RECORDS", "BYTES", "REQ/S"}};
  for (const PeerRow& row : peer_rows(status)) {
    const auto held = [&](const std::string& figure) { return row.role == Role::router ? "-" : figure; };
    table.push_back({short_id(row.id), row.address, std::string(name_of(row.liveness)),
                     std::string(name_of(row.role)), held(format_share(row.share)),
                     held(format_count(row.report.records)), held(format_bytes(row.report.bytes)),
                     row.liveness == Liveness::dead ? "-" : format_count(row.report.requests_per_second),
                     prospect(row, *status.state)});
  }
  return heading(status) + tabulate("<<<<>>>><", table) + notes_report(status) +
         (status.staged ? fmt::format("\n{}\n", kStagedAdvice) : "");
}

std::string settings_report(const Settings& settings) {
  return tabulate("<<", {{"replicas", fmt::to_string(settings.replicas)},
                         {"evict-after", format_duration(settings.evict_after)},
                         {"transfer-rate", format_bytes(settings.transfer_bytes_per_second) + " a second"},
                         {"rebalance", std::string(name_of(settings.rebalance))},
                         {"range-size", format_bytes(settings.range_bytes)}});
}

std::string tables_report(std::span<const Table> tables) {
  std::vector<Row> rows = {{"NAME", "PARTITION", "SORT KEY", "CONFLICTS", "TTL", "INDEXES"}};
  for (const Table& table : tables) {
    std::vector<std::string> indexes(table.indexes.size());
    std::ranges::transform(table.indexes, indexes.begin(), &Index::name);
    std::string partition(partitioning_of(table.id));
    if (!table.split_at.empty()) partition += ", split at " + counted(table.split_at.size(), "key", "keys");
    rows.push_back({table.name, partition,
                    table.sort_key == SortKey::none ? "-" : std::string(name_of(table.sort_key)),
                    std::string(name_of(table.conflicts)), table.ttl ? format_duration(*table.ttl) : "-",
                    indexes.empty() ? "-" : fmt::to_string(fmt::join(indexes, ", "))});
  }
  return tabulate("<<<<<<", rows);
}

std::string indexes_report(const Status& status, const Table& table, const std::optional<Totals>& totals) {
  std::vector<Row> rows = {{"NAME", "FIELD", "KIND", "STATE", "RECORDS", "LACKING THE FIELD", "NOT JSON"}};
  for (size_t place = 0; const Index& index : table.indexes) {
    const Coverage coverage = totals ? coverage_of(*totals, place++) : Coverage();
    const auto figure = [&](uint64_t count) { return totals ? format_count(count) : "?"; };
    rows.push_back({index.name, printable(index.field),
                    index.global ? fmt::format("global, {}", partitioning_of(index.id)) : "local",
                    index.ready ? "ready" : "building, " + format_progress(build_progress(status, index)),
                    figure(coverage.records), figure(coverage.lacking), figure(coverage.not_json)});
  }
  return tabulate("<<<<>>>", rows);
}

std::string groups_report(std::span<const Figures> groups, bool grouped) {
  if (groups.empty()) return "";
  std::vector<Row> rows(1);
  for (const Figure& figure : groups.front())
    rows[0].push_back(boost::to_upper_copy(std::string(figure.name)));
  for (const Figures& group : groups) {
    Row& row = rows.emplace_back();
    for (const Figure& figure : group) row.push_back(printable(spelling(figure.value)));
  }
  if (grouped) return tabulate("<>>>>>", rows);
  for (Row& row : rows) row.erase(row.begin());
  return tabulate(">>>>>", rows);
}

std::string plan_report(const Plan& plan, std::span<const Hop> path, uint64_t results) {
  const std::vector<Address> peers = peers_asked(path);
  std::vector<Row> rows = {
      {"plan", way_of(plan) + (plan.sorts ? ", then a sort" : "")},
      {"examined", counted(plan.examined, "record or entry", "records and entries") + ", over all replicas"},
      {"results", format_count(results)},
      {"peers asked", fmt::format("{}: {}", peers.size(), fmt::join(peers, " "))}};
  if (!plan.visits.empty()) rows.push_back({"ranges", visits_of(plan)});
  return tabulate("<<", rows);
}

std::string audit_report(const AuditSummary& summary) {
  std::string text =
      fmt::format("Compared {} on {}, and {} {}.\n", counted(summary.records, "record", "records"),
                  counted(summary.peers, "peer", "peers"), summary.repair ? "repaired" : "found",
                  counted(summary.differences, "difference", "differences"));
  std::vector<Row> examples = {{"TABLE", "KEY, FOR EXAMPLE"}};
  for (const auto& [table, key, index] : summary.examples)
    examples.push_back({table, printable(key), index.empty() ? "" : "is missing from the index " + index});
  if (!summary.examples.empty()) text += '\n' + tabulate("<<<", examples);
  for (const auto& [address, why] : summary.unreachable) {
    text += legible(fmt::format("\n{} was left out: {}\n", address, why));
  }
  return text;
}

}  // namespace gyre::cli
