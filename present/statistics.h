// What users ask of an aggregate, and its groups as they get them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "document/totals.h"

namespace gyre {

// Each is a field, or empty if it is not wanted.
struct Statistics {
  std::string sum;
  std::string avg;
  std::string min;
  std::string max;

  // For Aggregate::fields.
  std::vector<std::string> fields() const;
};

struct Figure {
  std::string_view name;
  Term value;
};
using Figures = std::vector<Figure>;

// For each group in order: `group`, `count`, and those of `sum`, `avg`, `min` and `max` that are wanted. With
// no grouping there is always one, even if no record was selected.
std::vector<Figures> figures_of(const Totals& totals, const Statistics& wanted, bool grouped);
// One object on one line of ASCII, with its newline. Sums, minima and maxima are exact.
std::string group_json(const Figures& group);

// What an index leaves out.
struct Coverage {
  uint64_t records = 0;  // In the table.
  uint64_t lacking = 0;  // They are JSON, but lack the field.
  uint64_t not_json = 0;
};
// From an Aggregate with no grouping, and the field's place among its `fields`.
Coverage coverage_of(const Totals& totals, size_t field);

}  // namespace gyre
