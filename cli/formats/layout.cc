#include "cli/formats/layout.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <boost/algorithm/string/trim.hpp>

#include "cli/formats/cells.h"
#include "document/term.h"

namespace gyre::cli {
namespace {

constexpr size_t kRowsSampled = 100;

using CsvRows = std::vector<CsvRow>;

CsvRows sample_rows(std::string_view head, char delimiter) {
  Input input = Input::of(head);
  RowReader reader(input, delimiter);
  CsvRows rows;
  try {
    for (const CsvRow* row = nullptr; rows.size() < kRowsSampled && (row = reader.next()) != nullptr;)
      rows.push_back(*row);
    return rows;
  } catch (const BadInput&) {
    return rows;  // The delimiter is wrong, the head ends within a row, or the fault will be met again.
  }
}

// A title has one cell, and notes have fewer than the table.
const CsvRow& header_by_shape(const CsvRows& rows) {
  const auto is_split = [](const CsvRow& row) { return row.filled() > 1; };
  const auto first_split = std::ranges::find_if(rows, is_split);
  if (first_split == rows.end()) return rows.front();
  const size_t usual_width =
      std::ranges::max_element(rows, {}, [&](const CsvRow& row) {
        return is_split(row) ? std::ranges::count(rows, row.width(), &CsvRow::width) : 0;
      })->width();
  const auto full = std::ranges::find_if(
      rows, [&](const CsvRow& row) { return row.width() >= usual_width && 2 * row.filled() > row.width(); });
  // Taking a record for the header would lose it, and those above it.
  return full == rows.end() || std::ranges::any_of(full->cells, is_plain_number) ? *first_split : *full;
}

const CsvRow& find_header(const CsvRows& rows, std::string_view key_field) {
  const CsvRow& shaped = header_by_shape(rows);
  const auto has_key = [&](const CsvRow& row) { return find_column(row, key_field).has_value(); };
  if (key_field.empty() || has_key(shaped)) return shaped;
  const auto keyed = std::ranges::find_if(rows, has_key);
  return keyed == rows.end() ? shaped : *keyed;
}

}  // namespace

Layout find_layout(std::string_view head, std::string_view delimiters, std::string_view key_field) {
  Layout best{delimiters.front()};
  std::tuple<bool, bool, ptrdiff_t, size_t> best_score;
  for (const char delimiter : delimiters) {
    const CsvRows rows = sample_rows(head, delimiter);
    if (rows.empty()) continue;
    const CsvRow& header = find_header(rows, key_field);
    const auto fits = [&](const CsvRow& row) { return row.cells.size() == header.cells.size(); };
    const std::tuple score(!key_field.empty() && find_column(header, key_field), header.cells.size() > 1,
                           std::ranges::count_if(rows, fits), header.filled());
    if (score <= best_score) continue;
    best = {delimiter, header.line};
    best_score = score;
  }
  return best;
}

std::optional<size_t> find_column(const CsvRow& header, std::string_view name) {
  const std::string folded = lower_case(name);
  std::optional<size_t> found;
  for (size_t index = 0; index < header.cells.size(); ++index) {
    const std::string own = column_name(header.cells[index]);
    if (own == name) return index;
    if (!found && lower_case(own) == folded) found = index;
  }
  return found;
}

std::string column_name(const std::string& cell) {
  return boost::trim_copy(has_apostrophe(cell) ? cell.substr(1) : cell);
}

}  // namespace gyre::cli
