#include "cli/formats/layout.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <boost/algorithm/string/trim.hpp>

#include "cli/formats/cells.h"
#include "document/term.h"

namespace gyre::cli {
namespace {

constexpr size_t kHeadBytes = 64 * kKiB;
constexpr size_t kRowsSampled = 100;

using CsvRows = std::vector<CsvRow>;

CsvRows sample_rows(std::string_view head, char delimiter, bool quotes) {
  Input input = Input::of(head);
  RowReader reader(input, delimiter, quotes);
  CsvRows rows;
  try {
    for (const CsvRow* row = nullptr; rows.size() < kRowsSampled && (row = reader.next()) != nullptr;)
      rows.push_back(*row);
    return rows;
  } catch (const BadInput&) {
    return rows;  // The delimiter is wrong, the head ends within a row, or the fault will be met again.
  }
}

bool has_number(const CsvRow& row) { return std::ranges::any_of(row.cells, is_plain_number); }

bool names_key(const CsvRow& row, std::string_view key_field) {
  const auto has = [&](std::string_view name) { return find_column(row, name).has_value(); };
  return key_field.empty() ? std::ranges::any_of(kUsualKeyFields, has) : has(key_field);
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
  return full == rows.end() || has_number(*full) ? *first_split : *full;
}

size_t find_header(const CsvRows& rows, std::string_view key_field) {
  const CsvRow& shaped = header_by_shape(rows);
  const auto has_key = [&](const CsvRow& row) { return names_key(row, key_field); };
  // A usual name is also a common word, which a record may hold.
  const auto end = key_field.empty() ? std::ranges::find_if(rows, has_number) : rows.end();
  const auto keyed = std::find_if(rows.begin(), end, has_key);
  return static_cast<size_t>((has_key(shaped) || keyed == end ? &shaped : &*keyed) - rows.data());
}

// Below the first row, it takes a sign: the key's name under narrower rows, a gap above, or numbers just
// below.
bool is_surely_header(const CsvRows& rows, size_t place) {
  const CsvRow& row = rows[place];
  const bool named = names_key(row, "");
  if (!named && has_number(row)) return false;
  return place == 0 || (named && rows[place - 1].width() < row.width()) ||
         (row.line > rows[place - 1].line + 1 && !rows[place - 1].spans_lines) ||
         (place + 1 < rows.size() && has_number(rows[place + 1]));
}

}  // namespace

Layout find_layout(Input& input, std::string_view delimiters, const Reading& how) {
  std::string_view head = input.peek(kHeadBytes).substr(0, kHeadBytes);
  if (head.size() == kHeadBytes) head = head.substr(0, head.find_last_of("\r\n"));
  Layout best{delimiters.front()};
  std::tuple<bool, bool, ptrdiff_t, size_t> best_score;
  for (const char delimiter : delimiters) {
    const CsvRows rows = sample_rows(head, delimiter, how.quotes.value_or(true));
    if (rows.empty()) continue;
    const size_t place = how.header_line ? 0 : find_header(rows, how.key_field);
    const CsvRow& header = rows[place];
    const auto fits = [&](const CsvRow& row) { return row.cells.size() == header.cells.size(); };
    const std::tuple score(!how.key_field.empty() && names_key(header, how.key_field),
                           header.cells.size() > 1, std::ranges::count_if(rows, fits), header.filled());
    if (score <= best_score) continue;
    const bool sure = how.header_line || !how.key_field.empty() || is_surely_header(rows, place);
    best = {delimiter, place, sure, CsvRows(rows.begin() + static_cast<ptrdiff_t>(place) + 1, rows.end())};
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

std::string column_name(const std::string& cell) { return boost::trim_copy(cell); }

}  // namespace gyre::cli
