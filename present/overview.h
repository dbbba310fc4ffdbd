// What the reports, the JSON and the live view all derive from a Status.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ring/placement.h"
#include "wire/request.h"

namespace gyre {

struct PeerRow : PeerStatus {
  Role role{};
  double weight = 1;
  std::string zone;
  size_t tokens = 0;
  double share = 0;       // Of all copies. With ranges, pins or spreads, it goes by their bytes.
  double next_share = 0;  // Once the running move has ended.
  double incoming = 0;    // The part of all tables that the running move gives it.
  double progress = 0;    // How much of that it has, from 0 to 1.
  uint64_t received_bytes = 0;
};

// In the order of their addresses.
std::vector<PeerRow> peer_rows(const Status& status);

// How far the peers that are not dead have come with the running move, from 0 to 1.
double move_progress(std::span<const PeerRow> rows);

// Whether it is asked to join or leave, and no move that does so will begin until an operator commits one.
bool awaits_commit(const ClusterState& state, PeerId peer);
// Whether the layout is `now` the one that the move in `before` led to, but for tables made or dropped since.
bool is_carried_out(const ClusterState& before, const ClusterState& now);

// One that is no longer a member is named by its id.
std::vector<Address> addresses_of(std::span<const PeerId> peers, const Status& status);
// Each once. Throws std::invalid_argument for a name that does not mean just one member.
std::vector<PeerId> members_named(const Status& status, std::span<const std::string> names);
// All members but `except`, with those that are alive first.
std::vector<Address> addresses_to_ask(const Status& status, std::span<const PeerId> except = {});

// All but the hidden ones.
std::vector<Table> users_tables(const ClusterState& state);
// Throws std::invalid_argument if there is none.
const Table& find_table(const Status& status, std::string_view name);

// How far the peers that hold data and are not dead have come with it, from 0 to 1.
double build_progress(const Status& status, const Index& index);

// Its siblings, or its one value.
std::span<const std::string> values_of(const Entry& entry);

// Adds one page's plan to that of the pages before it.
void add_plan(Plan& whole, const Plan& page);
// Those of a trace that did more than forward, in order and each once.
std::vector<Address> peers_asked(std::span<const Hop> path);

// Of a range in a hash table.
Token first_token(const KeyRange& range);
Token last_token(const KeyRange& range);

std::string_view name_of(Liveness liveness);
// To users, all the ways of going are `leaving`.
std::string_view name_of(Role role);
std::string_view name_of(Hop::Part part);
std::string_view name_of(Conflicts conflicts);
std::string_view name_of(SortKey sort_key);
std::string_view name_of(Plan::Access access);
std::string_view name_of(Rebalance rebalance);
// "hash" or "range", for a table or a global index.
std::string_view partitioning_of(TableId id);

std::string short_id(PeerId id);
std::string format_token(Token token);
// With commas: "104,334".
std::string format_count(uint64_t count);
// "1 peer", "2 peers".
std::string counted(uint64_t count, std::string_view one, std::string_view many);
// In whole seconds, rounded up: "8s", "9m05s".
std::string format_countdown(Duration left);
// In whole percent, rounded down, so that 100% is the end.
std::string format_progress(double progress);

}  // namespace gyre
