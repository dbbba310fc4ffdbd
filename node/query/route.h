// The way that a query takes to its records: through the table, a local index or a global one. The
// coordinator and the replicas each work it out from the same Query.
//
// A record has a *position* on that way, which is its stored key or an entry's. It also has a *rank*, by
// which the results are ordered. The two are the same unless the query sorts. A cursor is a rank, and so
// means the same to any peer in any epoch.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/indexing.h"
#include "node/query/sieve.h"
#include "ring/placement.h"
#include "storage/siblings.h"
#include "wire/messages.h"

namespace gyre {

class Route {
 public:
  struct Match {
    std::string position;
    std::string rank;
  };

  // The table and the index must be in the state. Throws std::invalid_argument if the query does not fit
  // them.
  Route(const ClusterState& state, std::shared_ptr<const Query> query);

  const std::shared_ptr<const Query>& query() const { return query_; }
  const Plan& plan() const { return plan_; }
  static bool is_sorted(std::string_view rank);
  bool takes_entries() const { return query_->index != TableId::local; }
  // Whether it shows every version that it passes, tombstones too, so that an absence is as sure as a get's.
  bool is_thorough() const { return !takes_entries() && query_->selection.where.empty(); }

  const KeyRange& positions() const { return positions_; }
  KeyRange ranks() const;
  // What is to be read of `rest`, in the order of the walk, to find the records with these ranks.
  std::vector<KeyRange> stretches(const KeyRange& rest, const KeyRange& ranks) const;
  // The part of `rest` to ask for next, or an empty range at the end. Ordered keys are taken one span at a
  // time, and hashed ones all at once.
  KeyRange leg(const KeyRange& rest, const KeyRange& ranks, const Placement& placement) const;
  // The stored keys whose replicas must be asked for it.
  KeyRange home(const KeyRange& leg) const { return is_local() ? sieve_.keys() : leg; }

  // The position that a stored key or an entry gives, and the stored key of the record that is meant.
  std::string_view position_of(std::string_view walked) const;
  std::string subject(std::string_view position) const;

  bool selects(std::string_view stored_key) const { return sieve_.selects(stored_key); }
  // One for each of the values that passes. The least is the record's own.
  std::vector<Match> matches(std::string_view stored_key, const Values& values);

 private:
  // The order of one field.
  struct Order {
    size_t field;
    Band band;
  };

  bool is_local() const { return plan_.access == Plan::Access::local_index; }
  Order order_of(const std::string& field, bool ranged = false);
  Term place_in(const std::optional<Order>& order) const;
  std::string position_for(std::string_view stored_key) const;

  std::shared_ptr<const Query> query_;
  Sieve sieve_;
  Plan plan_;
  KeyRange positions_;
  std::optional<Order> entry_order_;
  std::optional<Order> sort_order_;
};

// Where a walk stands just before and just after it has passed a position.
inline std::string just_past(std::string_view position, Direction direction) {
  return direction == Direction::forward ? prefix_end(position) : std::string(position);
}
inline std::string just_short_of(std::string_view position, Direction direction) {
  return direction == Direction::forward ? std::string(position) : prefix_end(position);
}

// The first condition that asks for the field to equal something, or null.
const Where* equality_on(const Selection& selection, std::string_view field);

}  // namespace gyre
