// Where each key lives under one cluster state. Routing, moves, repair and scans see only this, and
// know nothing of tokens, key ranges, pins or buckets.
//
// Only the spans of tracts are kept. The others are cut from the ring's arcs when they are asked for, so a
// hashed table takes no memory of its own.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "ring/arcs.h"
#include "ring/cluster_state.h"
#include "ring/key.h"
#include "ring/replicas.h"
#include "ring/salts.h"

namespace gyre {

// Those of a table leave no gaps. Two have the same range, or no key in common.
struct Span : Scope, Replicas {
  double share = 0;  // Of its table, and never quite zero. The ranges of a range table count alike.

  bool operator==(const Span&) const = default;
};

using ReplicasOfSpans = absl::InlinedVector<std::reference_wrapper<const Replicas>, 4>;

class Placement {
 public:
  using Test = std::function<bool(const Replicas&)>;

  explicit Placement(const ClusterState& state);

  // The position must lie in one of the state's tables. Where spans share a range, it goes by the salt.
  const Replicas& replicas_at(std::string_view position) const;
  // The same, but slower.
  Span span_at(std::string_view position) const;

  // Those that meet a range within one table, in order.
  std::vector<Span> spans_in(const KeyRange& range) const;
  ReplicasOfSpans replicas_in(const KeyRange& range) const;
  // Only those of tracts, which in a range table are all.
  std::span<const Span> listed_in(const KeyRange& range) const { return within(listed_, range); }

  // Roughly the part of its table, from 0 to 1, that comes before a position.
  double share_before(std::string_view position) const;

  // Of all tables, in order.
  std::vector<Span> spans_where(const Test& test) const;
  // What those cover, in few scopes.
  std::vector<Scope> scopes_where(const Test& test) const;
  // Their part of all tables, from 0 to 1. It is zero only if there are none.
  double share_where(const Test& test) const;

  bool operator==(const Placement& other) const {
    return tables_ == other.tables_ && listed_ == other.listed_ && arcs_->places_like(*other.arcs_);
  }

 private:
  bool has_table_of(std::string_view position) const;
  const Span* listed_at(std::string_view position) const;
  size_t arc_at(std::string_view position) const;
  Span span_of(size_t arc, std::string_view position) const;
  void walk(const KeyRange& range, const auto& arcs, const auto& visit_listed, const auto& visit_arc) const;

  std::vector<TableId> tables_;
  std::shared_ptr<const Arcs> arcs_;
  std::vector<Span> listed_;  // Sorted. They cover the tracts of the layout, and of its move's target.
};

}  // namespace gyre
