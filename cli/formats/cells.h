// What the text of a cell means, to Gyre and to a spreadsheet.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gyre::cli {

enum class DecimalMark : char { point = '.', comma = ',' };

// The cell as a plain number, if it is one with this decimal mark and perhaps with groups of thousands:
// 1,234.50 or 1.234,50 or 1 234,50 gives 1234.50.
std::optional<std::string> read_decimal(std::string_view cell, DecimalMark mark);
// Whether it has a comma, and is a number with one mark or the other.
bool depends_on_decimal_mark(std::string_view cell);
// Whether it is a number with a unit or an exponent, like $5, 12.5 kg, 40% or 1.99E+01.
bool looks_like_quantity(std::string_view cell);

// Whether a spreadsheet would take this text for a formula, a number, a date or a truth value, unless an
// apostrophe came first. That includes such a text behind apostrophes of its own, so that adding one can be
// undone.
bool needs_apostrophe(std::string_view text);
inline bool has_apostrophe(std::string_view cell) { return cell.starts_with('\'') && needs_apostrophe(cell); }

// In any script, whatever the user's locale.
std::string lower_case(std::string_view text);

}  // namespace gyre::cli
