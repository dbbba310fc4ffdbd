#include "cli/layout_reports.h"

#include <algorithm>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "cli/tabulate.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

std::string joined(const Peers& peers, const Status& status) {
  return fmt::to_string(fmt::join(addresses_of(peers, status), " "));
}

std::string destination(const Peers& next, const Status& status) {
  return next.empty() ? "" : "moving to " + joined(next, status);
}

std::string arcs_table(const Status& status, std::span<const Span> arcs) {
  std::vector<Row> rows = {{"FIRST TOKEN", "LAST TOKEN", "REPLICAS, SUCCESSOR FIRST"}};
  for (const Span& span : arcs) {
    rows.push_back({format_token(first_token(span.range)), format_token(last_token(span.range)),
                    joined(span.current.peers, status), destination(span.next.peers, status)});
  }
  return tabulate("<<<<", rows);
}

// A tract that is spread has a row for each bucket.
std::string tracts_table(const Status& status, std::span<const TractRow> tracts) {
  std::vector<Row> rows = {{"TABLE", "KEYS", "BYTES", "REPLICAS"}};
  for (const TractRow& tract : tracts) {
    Row head{owner_of(tract.region), label_of(tract.region), tract.bytes ? format_bytes(*tract.bytes) : "?"};
    const auto add = [&](const Keepers& keepers, std::vector<std::string> remarks) {
      if (!tract.pinned_to.empty()) remarks.push_back("pinned to " + joined(tract.pinned_to, status));
      if (!keepers.next.empty()) remarks.push_back(destination(keepers.next, status));
      Row& row = rows.emplace_back(std::exchange(head, Row(3)));
      row.insert(row.end(), {joined(keepers.now, status), fmt::to_string(fmt::join(remarks, ", "))});
    };
    if (tract.buckets.empty()) add(tract.keepers, {});
    for (size_t number = 0; const Keepers& bucket : tract.buckets)
      add(bucket, {fmt::format("bucket {} of {}", ++number, tract.buckets.size())});
  }
  return tabulate("<<><<", rows);
}

std::string spots_table(const Status& status, const std::string& title, std::span<const HotSpot> spots) {
  std::vector<Row> rows = {{"TABLE", title, "READS/S", "WRITES/S", "SHARE", "REPLICAS"}};
  for (const HotSpot& spot : spots) {
    rows.push_back({owner_of(spot.region), label_of(spot.region), format_count(spot.reads),
                    format_count(spot.writes), format_share(spot.share), joined(spot.keepers.now, status)});
  }
  return spots.empty() ? "" : '\n' + tabulate("<<>>><", rows);
}

}  // namespace

std::string ring_report(const Status& status, const std::optional<std::string>& table) {
  const Atlas atlas(status);
  std::string text;
  if (const auto arcs = atlas.arcs(table); !arcs.empty()) text += arcs_table(status, arcs) + '\n';
  if (const auto tracts = atlas.tracts(table); !tracts.empty()) text += tracts_table(status, tracts) + '\n';

  std::vector<Row> peers = {{"ID", "ADDRESS", "ZONE", "WEIGHT", "TOKENS", "SHARE"}};
  for (const PeerRow& row : peer_rows(status)) {
    if (row.role == Role::router) continue;
    peers.push_back({short_id(row.id), row.address, row.zone.empty() ? "-" : printable(row.zone),
                     fmt::to_string(row.weight), format_count(row.tokens), format_share(row.share),
                     status.state->move ? "moving to " + format_share(row.next_share) : ""});
  }
  // The summary comes last, where it stays on the screen.
  return text + heading(status) + tabulate("<<<>>><", peers);
}

std::string location_report(const Status& status, const Location& location) {
  const auto is_spread = [](const TractRow& tract) { return !tract.buckets.empty(); };
  if (location.tracts.size() > 1 || (!location.bucket && std::ranges::any_of(location.tracts, is_spread)))
    return tracts_table(status, location.tracts) + "\nAdd --sort to find one record.\n";

  std::vector<Row> rows;
  if (location.tracts.empty()) rows.push_back({"token", format_token(location.token)});
  for (const TractRow& tract : location.tracts) {
    if (tract.region.kind == Region::Kind::range) rows.push_back({"range", label_of(tract.region)});
    if (!tract.pinned_to.empty()) rows.push_back({"pinned to", joined(tract.pinned_to, status)});
    if (location.bucket)
      rows.push_back({"bucket", fmt::format("{} of {}", *location.bucket, tract.buckets.size())});
  }
  const auto add = [&](const char* part, PeerId id) {
    const PeerStatus& peer = *std::ranges::find(status.peers, id, &PeerStatus::id);
    rows.push_back({part, peer.address, std::string(name_of(peer.liveness))});
  };
  const auto& [now, next] = location.keepers;
  for (const PeerId id : now) add(id == now.front() && location.tracts.empty() ? "successor" : "replica", id);
  for (const PeerId id : next) {
    if (!contains(now, id)) add("receiving", id);
  }
  return tabulate("<<<", rows);
}

std::string hot_report(const Status& status) {
  const HotSpots hot = Atlas(status).hot_spots();
  if (hot.keys.empty() && hot.ranges.empty()) return "No key has been busy in the last few seconds.\n";
  return fmt::format("About {} a second for keys, by a sample of the last few seconds.\n",
                     counted(hot.requests, "request", "requests")) +
         spots_table(status, "KEY", hot.keys) + spots_table(status, "RANGE", hot.ranges);
}

std::string outlook_report(const Status& status) {
  Outlook outlook = outlook_of(status);
  if (!outlook.plan && !outlook.running) return "Nothing is staged.\n" + notes_report(status);

  const std::vector<PeerRow> peers = peer_rows(status);
  std::string text =
      outlook.plan ? fmt::format("Plan {}:\n", *outlook.plan)
                   : fmt::format("A move is running, and {} done:\n", format_progress(move_progress(peers)));
  for (const std::string& change : outlook.changes) text += fmt::format("  {}\n", legible(change));
  std::vector<Row> rows = {{"ID", "ADDRESS", "SHARE", "AFTER", "BYTES", "AFTER"}};
  for (const PeerRow& peer : peers) {
    if (peer.role == Role::router) continue;
    const auto [before, after] = outlook.forecast.peers[peer.id];
    rows.push_back({short_id(peer.id), peer.address, format_share(before.share), format_share(after.share),
                    format_bytes(before.bytes), format_bytes(after.bytes)});
  }
  text += fmt::format("\n{}\nAbout {} to move{}. ", tabulate("<<>>>>", rows),
                      format_bytes(outlook.forecast.bytes_to_move),
                      outlook.measured ? "" : ", besides ranges that are not yet measured");
  text += outlook.plan
              ? fmt::format("`gyre commit {}` carries it out, and `gyre cancel` drops it.\n", *outlook.plan)
              : "`gyre cancel` takes it back.\n";
  return text + notes_report(status);
}

}  // namespace gyre::cli
