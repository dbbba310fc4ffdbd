// What an aggregate adds up. Totals of separate sets of records merge into those of their union.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/numeric/int128.h>

#include "document/term.h"

namespace gyre {

// Exact for numbers of up to 20 digits before the point and 9 after it, so that prices and 64-bit integers
// add up to the same in any order. Other numbers are added as doubles.
struct Sum {
  absl::int128 billionths = 0;
  double rest = 0;

  void add(std::string_view number_term);
  void add(const Sum& other);
  bool operator==(const Sum&) const = default;
};

// Of one field. Each element of an array is a value.
struct Measure {
  uint64_t records = 0;  // That have the field.
  uint64_t numbers = 0;
  Sum sum;
  Term least;  // These two leave out null, and are empty if nothing else was seen.
  Term greatest;

  void add(const std::vector<Term>& values);
  void add(const Measure& other);
  // As JSON: a number, or null if there were no numbers or the result is beyond a double.
  std::string sum_json() const;
  std::string average_json() const;
  bool operator==(const Measure&) const = default;
};

struct Group {
  uint64_t count = 0;
  std::vector<Measure> measures;  // One for each field that was asked for.

  void add(const Group& other);
  bool operator==(const Group&) const = default;
};

struct Totals {
  // A record is in the group of each distinct value of its field. With none, or no grouping, it is in null's.
  std::map<Term, Group> groups;
  uint64_t not_json = 0;  // Counted only if any field was looked at.

  void add(const Totals& other);
  // Roughly the memory that it takes.
  size_t bytes() const;
  bool operator==(const Totals&) const = default;
};

}  // namespace gyre
