// A condition on one field of a document, and the terms that meet it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "document/term.h"
#include "ring/key.h"

namespace gyre {

// Sorted, and with no overlaps.
using TermRanges = std::vector<KeyRange>;

// It holds if any of the field's values meets it, and so never for a field that is lacking.
struct Where {
  enum class Test : uint8_t { equal, unequal, less, at_most, greater, at_least, starts_with };

  std::string field;
  Test test{};
  std::string value;
  bool only_text = false;  // The value is never taken for a number, true, false or null.

  // `=`, `!=` and `^=` take a value as text and as a number alike. The others compare numbers with a value
  // that is one, and otherwise texts, by their bytes.
  TermRanges ranges() const;
  bool operator==(const Where&) const = default;
};

// As in `unit price<5000` or `zip="12345"`, where the quotes mean only text. Throws std::invalid_argument.
Where parse_where(std::string_view text);

TermRanges intersection(const TermRanges& a, const TermRanges& b);
bool covers(const TermRanges& ranges, std::string_view term);

}  // namespace gyre
