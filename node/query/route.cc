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
  if (const Index* index = state.find(query_->table, query_->index)) {
    const Where* equality = equality_on(selection, index->field);
    if (equality == nullptr && (index->global || selection.key))
      throw std::invalid_argument("the index does not serve this query");
    plan_.index = index->name;
    plan_.access = index->global ? Access::global_index : Access::local_index;
    if (index->global) {
      prefix_ = global_partition(index->id, global_term(text_term(equality->value)));
    } else {
      prefix_ = entry_prefix(index->id);
      entry_order_ = order_of(index->field);
      // One key's records must come in the order of their sort keys, which they have only within each term.
      plan_.sorts = order_by.empty() ? selection.key.has_value() : order_by != index->field;
    }
  }
  if (plan_.sorts && !order_by.empty()) sort_order_ = order_of(order_by);
}

Route::Order Route::order_of(const std::string& field) {
  return {sieve_.document.watch(field), Band(field, query_->selection.where)};
}

bool Route::is_sorted(std::string_view rank) { return rank.starts_with(kSorted); }

KeyRange Route::positions() const { return takes_entries() ? starting_with(prefix_) : sieve_.keys(); }

KeyRange Route::ranks() const { return plan_.sorts ? starting_with(kSorted) : positions(); }

std::vector<KeyRange> Route::stretches(const KeyRange& rest, const KeyRange& ranks) const {
  if (!entry_order_) return {rest};
  std::vector<KeyRange> stretches;
  for (const KeyRange& terms : entry_order_->band.lookups()) {
    KeyRange entries{prefix_ + terms.begin, prefix_ + terms.end};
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

KeyRange Route::home(const KeyRange& rest) const { return entry_order_ ? sieve_.keys() : rest; }

std::string_view Route::position_of(std::string_view walked) const {
  return plan_.access == Access::global_index ? without_version(walked) : walked;
}

std::string Route::subject(std::string_view position) const {
  if (!takes_entries()) return std::string(position);
  return entry_order_ ? subject_of_entry(query_->table, position)
                      : subject_of_global(query_->table, position);
}

std::string Route::placed(std::string prefix, const std::optional<Order>& order,
                          std::string_view stored_key) const {
  if (order) prefix += order->band.place(sieve_.document[order->field]);
  prefix += without_table(stored_key);
  return prefix;
}

std::vector<Route::Match> Route::matches(std::string_view stored_key, const Values& values) {
  std::vector<Match> found;
  if (!sieve_.selects(stored_key)) return found;
  for (const std::string_view value : values) {
    if (!sieve_.passes(value)) continue;
    Match& match = found.emplace_back(Match{entry_order_      ? placed(prefix_, entry_order_, stored_key)
                                            : takes_entries() ? global_position(prefix_, stored_key)
                                                              : std::string(stored_key)});
    match.rank = plan_.sorts ? placed(std::string(kSorted), sort_order_, stored_key) : match.position;
  }
  return found;
}

}  // namespace gyre
