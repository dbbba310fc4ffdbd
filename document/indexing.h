// Under which terms a field's values are indexed and ordered. These rules keep an entry, and the number of
// a record's entries, small whatever the record holds. They may list a record where it does not belong, but
// never leave it out, so each hit is checked against the record.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "document/where.h"

namespace gyre {

inline constexpr size_t kIndexedTermBytes = 4096;
inline constexpr size_t kMaxIndexedValues = 1024;

// Such terms still sort as their values do, though they tie more often, and none is the start of another.
inline std::string_view shortened(std::string_view term) { return term.substr(0, kIndexedTermBytes); }
// What follows the shortened term at the start of `bytes`.
std::string_view after_shortened(std::string_view bytes);

// A local index lists every record, even one that lacks the field, so that it can give a whole table's order.
std::vector<Term> local_terms(const std::vector<Term>& values);
// A global one that is partitioned by range lists each value, however many, and no record that has none.
std::vector<Term> ranged_terms(const std::vector<Term>& values);
// One that is hashed serves only `=`, which takes 12345 and "12345" alike. So both have one term, in one
// place.
Term global_term(std::string_view value);

// The values that meet all the conditions on one field.
class Band {
 public:
  // In an index of `ranged_terms`, no record is too crowded.
  Band(std::string_view field, std::span<const Where> conditions, bool ranged = false);

  // Where in an index the records are that may meet them.
  TermRanges lookups() const;
  // The one of a record's terms, within `lookups`, at which it takes its place in the field's order.
  Term place(const std::vector<Term>& values) const;

 private:
  TermRanges ranges_;
  bool ranged_;
  bool may_be_met_apart_ = false;  // Each condition by another element of an array.
};

}  // namespace gyre
