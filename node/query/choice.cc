#include "node/query/choice.h"

#include <algorithm>
#include <stdexcept>

#include "node/query/route.h"
#include "storage/indexes.h"

namespace gyre {
namespace {

// From worst to best.
enum class Merit : uint8_t {
  none,
  order,
  range,
  first_in_order,
  range_in_order,
  local_equality,
  global_equality
};

Merit merit_of(const Index& index, const Scan& scan) {
  const Selection& selection = scan.selection;
  const bool equality = equality_on(selection, index.field) != nullptr;
  if (index.global && (selection.key || scan.local)) return Merit::none;
  if (equality) return index.global ? Merit::global_equality : Merit::local_equality;
  if (selection.key || (index.global && !index.ordered())) return Merit::none;
  const bool narrows = std::ranges::any_of(selection.where, [&](const Where& where) {
    return where.field == index.field && where.test != Where::Test::unequal;
  });
  if (index.global && !narrows) return Merit::none;  // It leaves out the records that lack the field.
  if (scan.order_by != index.field) return narrows ? Merit::range : Merit::none;
  return narrows ? Merit::range_in_order : scan.limit != 0 ? Merit::first_in_order : Merit::order;
}

const Index* best_of(const Table& table, const Scan& scan, const std::predicate<Index> auto& eligible) {
  const auto rank = [&](const Index& index) { return std::pair(merit_of(index, scan), index.global); };
  const Index* best = nullptr;
  for (const Index& index : table.indexes) {
    if (eligible(index) && rank(index).first != Merit::none && (best == nullptr || rank(index) > rank(*best)))
      best = &index;
  }
  return best;
}

}  // namespace

Choice choose_index(const Table& table, const Scan& scan) {
  if (scan.cursor.empty()) {
    const Index* ready = best_of(table, scan, [](const Index& index) { return index.ready; });
    const Index* ideal = best_of(table, scan, [](const Index&) { return true; });
    return {ready, ideal != nullptr && !ideal->ready ? ideal : nullptr};
  }
  // Sorted results have the same ranks whichever way they were found.
  if (Route::is_sorted(scan.cursor))
    return {best_of(table, scan, [&](const Index& index) {
      return index.ready && ((index.global && !index.ordered()) || index.field != scan.order_by);
    })};
  const TableId walked = table_at(scan.cursor);
  if (walked == table.id) return {};
  const Index* same = best_of(table, scan, [&](const Index& index) {
    return index.ready && walked == (index.global ? index.id : entry_table(index.id));
  });
  if (same == nullptr)
    throw std::invalid_argument("the cursor does not come from this query, or its index is gone");
  return {same};
}

}  // namespace gyre
