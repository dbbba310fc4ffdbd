// Adds records to an aggregate's totals.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "node/query/sieve.h"
#include "storage/siblings.h"

namespace gyre {

class Counter {
 public:
  // The aggregate must outlast it. Throws std::invalid_argument if it does not fit the table.
  Counter(const Table& table, const Aggregate& aggregate);

  const KeyRange& keys() const { return sieve_.keys(); }
  // Whether it is enough to know how many records there are.
  bool only_counts() const { return sieve_.takes_all() && !sieve_.document.watches_any(); }
  void count(uint64_t records);

  // Counts the first of the values that passes. Returns false, and counts nothing, if there is no room for
  // its groups.
  bool add(std::string_view stored_key, const Values& values);

  Totals take();

 private:
  void add_to(const Term& group);

  Sieve sieve_;
  std::optional<size_t> group_field_;
  std::vector<size_t> fields_;
  Totals totals_;
  size_t term_bytes_ = 0;  // At most so many are in the measures.
};

}  // namespace gyre
