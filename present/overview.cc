#include "present/overview.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace gyre {
namespace {

std::map<PeerId, double> incoming_shares(const ClusterState& state) {
  std::map<PeerId, double> incoming;
  if (!state.move) return incoming;
  for (const Span& span : Placement(state).spans_where(&Replicas::moving)) {
    for (const PeerId peer : span.next.peers) {
      if (!contains(span.current.peers, peer))
        incoming[peer] += span.share / static_cast<double>(state.tables.size());
    }
  }
  return incoming;
}

}  // namespace

std::vector<PeerRow> peer_rows(const Status& status) {
  const ClusterState& state = *status.state;
  auto holdings = forecast(state, state.move ? state.move->target : state.layout, status.sizes()).peers;
  auto incoming = incoming_shares(state);
  std::map<PeerId, size_t> tokens;
  for (const VirtualNode& node : state.layout.ring.nodes) ++tokens[node.peer];
  std::vector<PeerRow> rows;
  for (const PeerStatus& peer : status.peers) {
    const Member& member = *state.find(peer.id);
    const Report of_move = state.move && peer.report.move == state.move->since ? peer.report : Report{};
    const auto [before, after] = holdings[peer.id];
    rows.push_back({peer, member.role, member.weight, member.zone, tokens[peer.id], before.share, after.share,
                    incoming[peer.id], of_move.progress, of_move.moved_bytes});
  }
  // Shorter first, so that port 9999 comes before port 10000.
  std::ranges::sort(rows, {},
                    [](const PeerRow& row) { return std::tuple(row.address.size(), row.address, row.id); });
  return rows;
}

double move_progress(std::span<const PeerRow> rows) {
  double done = 0;
  double all = 0;
  for (const PeerRow& row : rows) {
    if (row.liveness == Liveness::dead) continue;
    done += row.incoming * row.progress;
    all += row.incoming;
  }
  return all > 0 ? done / all : 0;
}

bool awaits_commit(const ClusterState& state, PeerId peer) {
  const Member* member = state.find(peer);
  if (state.settings.rebalance != Rebalance::manual || member == nullptr) return false;
  const bool will_hold = (state.move ? state.move->target : state.layout).ring.holds(peer);
  return member->role == (will_hold ? Role::leaving : Role::joining);
}

bool is_carried_out(const ClusterState& before, const ClusterState& now) {
  const auto shared_tracts = [&](const Layout& layout) {
    std::vector<Tract> tracts = layout.tracts;
    std::erase_if(tracts, [&](const Tract& tract) {
      const TableId table = table_at(tract.range.begin);
      return before.find(table) == nullptr || now.find(table) == nullptr;
    });
    return tracts;
  };
  const Layout& target = before.move->target;
  return now.layout.ring == target.ring && shared_tracts(now.layout) == shared_tracts(target);
}

std::vector<Address> addresses_of(std::span<const PeerId> peers, const Status& status) {
  std::vector<Address> addresses;
  for (const PeerId id : peers) {
    const auto peer = std::ranges::find(status.peers, id, &PeerStatus::id);
    addresses.push_back(peer != status.peers.end() ? peer->address : short_id(id));
  }
  return addresses;
}

std::vector<PeerId> members_named(const Status& status, std::span<const std::string> names) {
  std::vector<PeerId> peers;
  for (const std::string& name : names) {
    if (const PeerId peer = find_member(*status.state, name).id; !contains(peers, peer))
      peers.push_back(peer);
  }
  return peers;
}

std::vector<Address> addresses_to_ask(const Status& status, std::span<const PeerId> except) {
  std::vector<Address> addresses;
  for (const Liveness liveness : {Liveness::alive, Liveness::suspect, Liveness::dead}) {
    for (const PeerStatus& peer : status.peers) {
      if (peer.liveness == liveness && !contains(except, peer.id)) addresses.push_back(peer.address);
    }
  }
  return addresses;
}

std::vector<Table> users_tables(const ClusterState& state) {
  std::vector<Table> tables = state.tables;
  std::erase_if(tables, [](const Table& table) { return table.hidden(); });
  return tables;
}

const Table& find_table(const Status& status, std::string_view name) {
  if (const Table* table = status.state->table_named(name)) return *table;
  throw std::invalid_argument(
      fmt::format("there is no table '{}'. `gyre table list` shows them.", printable(name)));
}

double build_progress(const Status& status, const Index& index) {
  if (index.ready) return 1;
  double done = 0;
  double builders = 0;
  for (const PeerStatus& peer : status.peers) {
    if (peer.liveness == Liveness::dead || status.state->find(peer.id)->role == Role::router) continue;
    ++builders;
    if (peer.report.epoch < index.since) continue;
    const auto build = std::ranges::find(peer.report.builds, index.id, &Report::Build::index);
    done += build == peer.report.builds.end() ? 1 : build->progress;
  }
  return builders > 0 ? done / builders : 0;
}

std::span<const std::string> values_of(const Entry& entry) {
  return entry.siblings.empty() ? std::span(&entry.value, 1) : std::span(entry.siblings);
}

void add_plan(Plan& whole, const Plan& page) {
  Plan before = std::exchange(whole, page);
  for (const Plan::Visit& visit : page.visits) {
    if (std::ranges::count(before.visits, visit.begin, &Plan::Visit::begin) == 0)
      before.visits.push_back(visit);
  }
  whole.visits = std::move(before.visits);
  whole.examined += before.examined;
  if (whole.building.empty()) whole.building = before.building;
}

std::vector<Address> peers_asked(std::span<const Hop> path) {
  std::set<Address> peers;
  for (const Hop& hop : path) {
    if (hop.part != Hop::Part::forwarded) peers.insert(hop.peer);
  }
  return {peers.begin(), peers.end()};
}

Token first_token(const KeyRange& range) { return token_at(range.begin); }

// The last span ends where the next table begins, at token 0, and the subtraction wraps around.
Token last_token(const KeyRange& range) { return token_at(range.end) - 1; }

std::string_view name_of(Liveness liveness) {
  return liveness == Liveness::alive ? "alive" : liveness == Liveness::suspect ? "suspect" : "dead";
}

std::string_view name_of(Role role) {
  if (role == Role::router) return "router";
  return role == Role::joining ? "joining" : role == Role::member ? "member" : "leaving";
}

std::string_view name_of(Hop::Part part) {
  return part == Hop::Part::forwarded     ? "forwarded"
         : part == Hop::Part::coordinated ? "coordinated"
                                          : "answered";
}

std::string_view name_of(Conflicts conflicts) { return conflicts == Conflicts::keep ? "keep" : "latest"; }

std::string_view name_of(SortKey sort_key) {
  return sort_key == SortKey::text ? "string" : sort_key == SortKey::number ? "number" : "none";
}

std::string_view name_of(Plan::Access access) {
  if (access == Plan::Access::table) return "table";
  return access == Plan::Access::key           ? "key"
         : access == Plan::Access::local_index ? "local_index"
                                               : "global_index";
}

std::string_view name_of(Rebalance rebalance) { return rebalance == Rebalance::manual ? "manual" : "auto"; }

std::string_view partitioning_of(TableId id) { return is_ordered(id) ? "range" : "hash"; }

std::string short_id(PeerId id) { return to_string(id).substr(0, 8); }

std::string format_token(Token token) { return fmt::format("{:016x}", token); }

std::string format_count(uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

std::string format_countdown(Duration left) {
  const auto whole = std::chrono::ceil<std::chrono::seconds>(left).count();
  if (whole >= 3600) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{}m{:02}s", whole / 60, whole % 60) : fmt::format("{}s", whole);
}

std::string format_progress(double progress) { return fmt::format("{}%", static_cast<int>(progress * 100)); }

}  // namespace gyre
