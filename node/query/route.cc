#include "node/query/route.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "node/index/global_entry.h"
#include "storage/indexes.h"

namespace gyre {
namespace {

using Access = Plan::Access;

// No table's id starts with it.
constexpr std::string_view kSorted = "\xfe";

}  // namespace

const Where* equality_on(const Selection& selection, std::string_view field) {
  const auto found = std::ranges::find_if(selection.where, [&](const Where& where) {
    return where.field == field && where.test == Where::Test::equal;
  });
  return found != selection.where.end() ? &*found : nullptr;
}

Route::Route(const ClusterState& state, std::shared_ptr<const Query> query)
    : query_(std::move(query)), sieve_(*state.find(query_->table), query_->selection) {
  const Selection& selection = query_->selection;
  const std::string& order_by = query_->order_by;
  plan_ = {.access = selection.key ? Access::key : Access::table, .sorts = !order_by.empty()};
  positions_ = sieve_.keys();
  if (const Index* index = state.find(query_->table, query_->index)) {
    const Where* equality = equality_on(selection, index->field);
    const bool hashed = index->global && !index->ordered();
    if (selection.key ? index->global || equality == nullptr : hashed && equality == nullptr)
      throw std::invalid_argument("the index does not serve this query");
    plan_.index = index->name;
    plan_.access = index->global ? Access::global_index : Access::local_index;
    if (hashed) {
      positions_ = starting_with(global_partition(index->id, global_term(text_term(equality->value))));
    } else {
      positions_ = index->global ? whole_table(index->id) : starting_with(entry_prefix(index->id));
      entry_order_ = order_of(index->field, index->global);
      // One key's records must come in the order of their sort keys, which they have only within each term.
      plan_.sorts = order_by.empty() ? selection.key.has_value() : order_by != index->field;
    }
  }
  if (plan_.sorts && !order_by.empty()) sort_order_ = order_of(order_by);
}

Route::Order Route::order_of(const std::string& field, bool ranged) {
  return {sieve_.document.watch(field), Band(field, query_->selection.where, ranged)};
}

bool Route::is_sorted(std::string_view rank) { return rank.starts_with(kSorted); }

KeyRange Route::ranks() const { return plan_.sorts ? starting_with(kSorted) : positions(); }

std::vector<KeyRange> Route::stretches(const KeyRange& rest, const KeyRange& ranks) const {
  if (!entry_order_) return {rest};
  std::vector<KeyRange> stretches;
  for (const KeyRange& terms : entry_order_->band.lookups()) {
    KeyRange entries = is_local() ? KeyRange{positions_.begin + terms.begin, positions_.begin + terms.end}
                                  : keys_between(query_->index, terms.begin, terms.end);
    if (query_->selection.key) {
      const auto under_term = [&](std::string_view subject) { return entries.begin + std::string(subject); };
      KeyRange keys{under_term(without_table(sieve_.keys().begin)),
                    under_term(without_table(sieve_.keys().end))};
      if (plan_.sorts && !sort_order_) {
        keys.begin = std::max(keys.begin, under_term(ranks.begin.substr(kSorted.size())));
        if (ranks.end.starts_with(kSorted))
          keys.end = std::min(keys.end, under_term(ranks.end.substr(kSorted.size())));
      }
      entries = std::move(keys);
    }
    if (KeyRange left = intersection(entries, rest); !left.empty()) stretches.push_back(std::move(left));
  }
  if (query_->direction == Direction::backward) std::ranges::reverse(stretches);
  return stretches;
}

KeyRange Route::leg(const KeyRange& rest, const KeyRange& ranks, const Placement& placement) const {
  if (rest.empty() || sieve_.keys().empty()) return {};
  if (!is_ordered(table_at(positions_.begin))) return rest;
  const std::vector<KeyRange> left = stretches(rest, ranks);
  if (left.empty()) return {};
  const std::span<const Span> spans = placement.listed_in(left.front());
  return intersection(rest, (query_->direction == Direction::forward ? spans.front() : spans.back()).range);
}

std::string_view Route::position_of(std::string_view walked) const {
  return plan_.access == Access::global_index ? without_version(walked) : walked;
}

std::string Route::subject(std::string_view position) const {
  if (!takes_entries()) return std::string(position);
  return is_local() ? subject_of_entry(query_->table, position) : subject_of_global(query_->table, position);
}

// These two go by the value that the sieve has just read.
Term Route::place_in(const std::optional<Order>& order) const {
  return order ? order->band.place(sieve_.document[order->field]) : Term();
}

std::string Route::position_for(std::string_view stored_key) const {
  if (!takes_entries()) return std::string(stored_key);
  if (is_local()) return (positions_.begin + place_in(entry_order_)).append(without_table(stored_key));
  return global_position(
      entry_order_ ? global_partition(query_->index, place_in(entry_order_)) : positions_.begin, stored_key);
}

std::vector<Route::Match> Route::matches(std::string_view stored_key, const Values& values) {
  std::vector<Match> found;
  if (!sieve_.selects(stored_key)) return found;
  for (const std::string_view value : values) {
    if (!sieve_.passes(value)) continue;
    Match& match = found.emplace_back(Match{position_for(stored_key)});
    match.rank = plan_.sorts
                     ? (std::string(kSorted) + place_in(sort_order_)).append(without_table(stored_key))
                     : match.position;
  }
  return found;
}

}  // namespace gyre
