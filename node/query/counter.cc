#include "node/query/counter.h"

#include <algorithm>
#include <set>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kMaxCells = 200'000;  // Counts and measures.
constexpr size_t kMaxTermBytes = 32 * kMiB;

}  // namespace

Counter::Counter(const Table& table, const Aggregate& aggregate) : sieve_(table, aggregate.selection) {
  if (!aggregate.group_by.empty()) group_field_ = sieve_.document.watch(aggregate.group_by);
  for (const std::string& field : aggregate.fields) fields_.push_back(sieve_.document.watch(field));
}

void Counter::count(uint64_t records) {
  if (records > 0) totals_.groups[term_of(Tag::null)].count += records;
}

bool Counter::add(std::string_view stored_key, const Values& values) {
  if (!sieve_.selects(stored_key) ||
      std::ranges::none_of(values, [&](std::string_view value) { return sieve_.passes(value); }))
    return true;
  const std::span<const Term> groups =
      group_field_ ? std::span(sieve_.document[*group_field_]) : std::span<const Term>();
  size_t term_bytes = 0;
  for (const size_t field : fields_) {
    size_t longest = 0;
    for (const Term& value : sieve_.document[field]) longest = std::max(longest, value.size());
    term_bytes += 2 * longest * std::max<size_t>(groups.size(), 1);
  }
  if ((totals_.groups.size() + groups.size()) * (fields_.size() + 1) > kMaxCells ||
      term_bytes_ + term_bytes > kMaxTermBytes)
    return false;
  term_bytes_ += term_bytes;
  totals_.not_json += sieve_.was_json ? 0 : 1;
  if (groups.size() <= 1) {
    add_to(groups.empty() ? term_of(Tag::null) : groups.front());
    return true;
  }
  // Measured once, since its groups and its values may both be many.
  Group record{1, std::vector<Measure>(fields_.size())};
  for (size_t index = 0; index < fields_.size(); ++index)
    record.measures[index].add(sieve_.document[fields_[index]]);
  for (const Term& group : std::set(groups.begin(), groups.end())) totals_.groups[group].add(record);
  return true;
}

Totals Counter::take() {
  term_bytes_ = 0;
  return std::exchange(totals_, {});
}

void Counter::add_to(const Term& group) {
  auto& [count, measures] = totals_.groups[group];
  ++count;
  measures.resize(fields_.size());
  for (size_t index = 0; index < fields_.size(); ++index)
    measures[index].add(sieve_.document[fields_[index]]);
}

}  // namespace gyre
