#include "node/query/sieve.h"

#include <algorithm>
#include <stdexcept>

#include "wire/request.h"

namespace gyre {
namespace {

KeyRange keys_of(const Table& table, const Selection& selection) {
  if (!selection.key && !table.ordered()) return whole_table(table.id);
  if (!selection.key) {
    return intersection(keys_between(table.id, selection.from, selection.to),
                        starting_with(position_before(table.id, selection.prefix)));
  }
  const std::string partition = stored_key(table.id, *selection.key);
  KeyRange keys = starting_with(partition);
  if (selection.from) keys.begin = partition + sort_term(table, selection.from);
  if (selection.to) keys.end = partition + sort_term(table, selection.to);
  if (selection.prefix.empty()) return keys;
  if (table.sort_key != SortKey::text)
    throw std::invalid_argument(fmt::format(
        "with a key, a prefix is for sort keys that are text, and the table '{}' has none", table.name));
  return intersection(keys, starting_with(partition + text_term_prefix(selection.prefix)));
}

}  // namespace

Sieve::Sieve(const Table& table, const Selection& selection)
    : selection_(&selection),
      keys_(keys_of(table, selection)),
      filters_keys_(!selection.key && !table.ordered() &&
                    (selection.from || selection.to || !selection.prefix.empty())) {
  for (const Where& where : selection.where) tests_.push_back({document.watch(where.field), where.ranges()});
}

bool Sieve::selects(std::string_view stored_key) const {
  if (!filters_keys_) return keys_.contains(stored_key);
  const auto& [partition, from, to, prefix, where] = *selection_;
  const std::string key = user_key(stored_key);
  return key.starts_with(prefix) && (!from || key >= *from) && (!to || key < *to);
}

bool Sieve::passes(std::string_view value) {
  was_json = !document.watches_any() || document.read(value);
  return std::ranges::all_of(tests_, [&](const Test& test) {
    return std::ranges::any_of(document[test.field],
                               [&](const Term& term) { return covers(test.ranges, term); });
  });
}

}  // namespace gyre
