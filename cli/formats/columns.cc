#include "cli/formats/columns.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/formats/layout.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

constexpr size_t kMostRowsQuoted = 3;
constexpr size_t kMostNamesListed = 20;
constexpr auto kTotalLabels = std::to_array<std::string_view>({"total", "totals", "grand total", "sum"});

struct Column {
  std::string name;
  std::string member;  // The name as JSON, with its colon.
  bool only_text = false;
  bool point_in_doubt = false;  // No cell has shown yet that a point does not part thousands.

  uint64_t numbers = 0;
  uint64_t texts = 0;
  uint64_t quantities = 0;  // How many of the first texts look like one.
  std::string first_text;   // With its line.
};

std::string row_excerpt(const CsvRow& row, char delimiter) {
  return excerpt(
      fmt::to_string(fmt::join(std::span(row.cells).first(row.width()), std::string(1, delimiter))));
}

// Like 19.90 or 0.125, and unlike 1.234.
bool shows_decimal_point(std::string_view cell) {
  return is_plain_number(cell) && !read_decimal(cell, DecimalMark::comma);
}

// A Sheet starts with its column of keys, and has that of sort keys next, whatever its other columns are
// named.
bool is_sheet_column(std::string_view name, std::string_view stem) {
  return name.ends_with(stem) && name.find_first_not_of('_') == name.size() - stem.size();
}

bool looks_like_sheet(Input& input) {
  const std::string_view head = input.peek(kKiB);
  const std::string_view line = head.substr(0, head.find('\n'));
  return line.starts_with('"') && (line.ends_with("\"\r") || line.size() == head.size()) &&
         is_sheet_column(line.substr(1, line.find('"', 1) - 1), "key");
}

class Columns {
 public:
  Columns(const CsvRow& header, const Layout& layout, bool is_sheet, const Table& table, const Reading& how,
          const RecordSink& sink)
      : header_(header),
        how_(how),
        sink_(sink),
        delimiter_(layout.delimiter),
        drops_apostrophes_(how.drop_apostrophes.value_or(is_sheet)) {
    for (std::string& cell : header_.cells) cell = std::string(text_of(cell, header.line));
    name_columns(table);
    learn_from(layout.sample);
    key_ = !how.key_field.empty() ? find("--key-field", how.key_field)
           : is_sheet             ? 0
                                  : find_usual(kUsualKeyFields).value_or(0);
    if (how.key_field.empty())
      sink.note(fmt::format("Keys come from the column {}.", excerpt(columns_[key_].name)));
    if (table.sort_key != SortKey::none) {
      sort_ = how.sort_field.empty() ? find_usual(kUsualSortFields) : find("--sort-field", how.sort_field);
      if (how.sort_field.empty() && is_sheet && columns_.size() > 1 &&
          is_sheet_column(columns_[1].name, "sort"))
        sort_ = 1;
      if (!sort_)
        refuse_header(fmt::format("the table '{}' has sort keys, so give --sort-field", table.name));
      numeric_sort_ = table.sort_key == SortKey::number;
    }
    for (const std::string& name : how.text_fields) columns_[find("--text-fields", name)].only_text = true;
  }

  // As where files were joined. In a single column, the header's word may as well be a record.
  bool is_header_again(const CsvRow& row) {
    if (row.cells != header_.cells) {
      if (!row.starts_file || how_.header_line == 0U) return false;
      throw BadInput(row.line, "another file starts here, with another header. Import it on its own");
    }
    const bool left_out = row.starts_file || header_.width() > 1;
    if (!std::exchange(noted_header_, true))
      sink_.note(fmt::format("Line {} repeats the header. Such rows are {}.", row.line,
                             left_out ? "left out" : "taken as records"));
    return left_out;
  }

  Request put_of(const CsvRow& row) {
    if (row.cells.size() < header_.width() || row.cells.size() > most_cells_ ||
        row.width() > columns_.size()) {
      throw BadInput(row.line,
                     fmt::format("the row has {}, and the header on line {} has {}",
                                 counted(row.cells.size(), "cell", "cells"), header_.line, header_.width()));
    }
    if (row.spans_lines && !how_.quotes.has_value()) doubt_quotes(row);
    document_.clear();
    for (size_t index = 0, width = row.width(); index < width; ++index) {
      if (!row.cells[index].empty()) append_cell(index, row.cells[index], row.line);
    }
    document_ += '}';
    if (!is_utf8(document_)) require_utf8(fmt::to_string(fmt::join(row.cells, ",")), row.line);

    Request request{Put{key_at(key_, row, "key"), document_}};
    if (sort_) request.sort = key_at(*sort_, row, "sort key");
    if (numeric_sort_ && how_.decimal_mark)
      request.sort = read_decimal(*request.sort, *how_.decimal_mark).value_or(*request.sort);
    last_line_ = row.line;
    last_label_ = row.cells.front();
    return request;
  }

  void note_doubts() const {
    for (const Column& column : columns_) {
      if (column.texts == 0) continue;
      if (column.numbers == 0 && column.quantities == column.texts) {
        sink_.note(fmt::format(
            "The column {} is all text, like {}. Only a plain decimal such as -19.90 is a number.",
            excerpt(column.name), column.first_text));
      }
      if (column.numbers == 0) continue;
      sink_.note(fmt::format(
          "The column {} has {} and {}, first {}. Sums and comparisons with a number leave out texts. "
          "--text-fields makes a whole column text.",
          excerpt(column.name), counted(column.numbers, "number", "numbers"),
          counted(column.texts, "text", "texts"), column.first_text));
    }
    if (std::ranges::count(kTotalLabels, lower_case(last_label_)) > 0)
      sink_.note(fmt::format("Line {} looks like a row of totals, and was taken as a record.", last_line_));
  }

 private:
  // Empty cells past the header's end are harmless if all rows have them. Otherwise cells have shifted.
  void learn_from(std::span<const CsvRow> sample) {
    most_cells_ = sample.empty() ? 0 : kMaxColumns;
    for (const CsvRow& row : sample) most_cells_ = std::min(most_cells_, row.cells.size());
    most_cells_ = std::max(most_cells_, columns_.size());
    // Semicolons part the cells where the comma is the decimal mark.
    for (size_t index = 0; delimiter_ == ';' && index < columns_.size(); ++index) {
      columns_[index].point_in_doubt = std::ranges::none_of(sample, [&](const CsvRow& row) {
        return index < row.cells.size() && shows_decimal_point(row.cells[index]);
      });
    }
  }

  // Two stray quotes make one cell of the rows between them. TSV is often written with no thought of quotes.
  void doubt_quotes(const CsvRow& row) {
    const auto holds_row = [&](const std::string& cell) {
      return count_line_ends(cell) > 0 &&
             std::cmp_greater_equal(std::ranges::count(cell, delimiter_) + 1, header_.width());
    };
    if (noted_quotes_ || std::ranges::none_of(row.cells, holds_row)) return;
    constexpr std::string_view kDoubt =
        "a quoted cell spans lines that look like rows. Give --quote none if they are, or --quote double if "
        "it is one cell";
    if (delimiter_ == '\t') throw BadInput(row.line, std::string(kDoubt));
    sink_.note(fmt::format("On line {}, {}, as was assumed.", row.line, kDoubt));
    noted_quotes_ = true;
  }

  std::string_view text_of(std::string_view cell, uint64_t line) {
    if (!has_apostrophe(cell)) return cell;
    if (!how_.drop_apostrophes.has_value() && !std::exchange(noted_apostrophe_, true)) {
      sink_.note(fmt::format(
          "Cells like {} on line {} {} their first apostrophe, unless you give --apostrophes {}.",
          excerpt(cell), line, drops_apostrophes_ ? "lose" : "keep", drops_apostrophes_ ? "keep" : "drop"));
    }
    return cell.substr(drops_apostrophes_ ? 1 : 0);
  }

  // A column that the options or an index name in another letter case takes that spelling. If that is lower
  // case, so are all the others, as they would be in the file that the user expects.
  void name_columns(const Table& table) {
    std::vector<std::string> spellings = how_.text_fields;
    for (const Index& index : table.indexes) spellings.push_back(index.field);
    spellings.insert(spellings.end(), {how_.sort_field, how_.key_field});
    for (const std::string& cell : header_.cells) {
      require_utf8(cell, header_.line);
      columns_.push_back({column_name(cell)});
    }
    const auto key = how_.key_field.empty() ? std::nullopt : find_column(header_, how_.key_field);
    if (key && columns_[*key].name != how_.key_field && lower_case(how_.key_field) == how_.key_field) {
      for (Column& column : columns_) column.name = lower_case(column.name);
      sink_.note("Fields get the header's names in lower case, like --key-field.");
    }
    for (const std::string& spelling : spellings) {
      if (const auto index = spelling.empty() ? std::nullopt : find_column(header_, spelling))
        columns_[*index].name = spelling;
    }

    std::set<std::string_view> taken;
    for (Column& column : columns_) {
      if (column.name.empty()) column.name = fmt::format("column {}", taken.size() + 1);
      if (!taken.insert(column.name).second)
        refuse_header(fmt::format("two columns are named {}", excerpt(column.name)));
      append_utf8_string(column.member, column.name);
      column.member += ':';
    }
  }

  [[noreturn]] void refuse_header(const std::string& cause) const {
    std::vector<std::string> names;
    for (const std::string& cell :
         std::span(header_.cells).first(std::min(header_.width(), kMostNamesListed)))
      names.push_back(excerpt(cell));
    if (header_.width() > names.size()) names.emplace_back("more");
    throw BadInput(header_.line, fmt::format("{}. The header has {}", cause, listed(names)));
  }

  size_t find(std::string_view option, const std::string& name) const {
    if (const auto index = find_column(header_, name)) return *index;
    refuse_header(fmt::format("there is no column {} for {}", excerpt(name), option));
  }

  std::optional<size_t> find_usual(std::span<const std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const auto index = find_column(header_, name)) return index;
    }
    return std::nullopt;
  }

  std::string key_at(size_t index, const CsvRow& row, std::string_view what) {
    if (index < row.width() && !row.cells[index].empty())
      return std::string(text_of(row.cells[index], row.line));
    throw BadInput(row.line, fmt::format("the column {} is empty, so the row has no {}",
                                         excerpt(columns_[index].name), what));
  }

  void append_cell(size_t index, std::string_view cell, uint64_t line) {
    Column& column = columns_[index];
    document_.append(1, document_.empty() ? '{' : ',').append(column.member);
    if (has_apostrophe(cell)) return append_utf8_string(document_, text_of(cell, line));
    if (!column.only_text && append_number(column, cell, line)) {
      ++column.numbers;
      return;
    }
    append_utf8_string(document_, cell);
    if (column.only_text || index == key_) return;
    if (column.quantities == column.texts && looks_like_quantity(cell)) ++column.quantities;
    if (column.texts++ == 0) column.first_text = fmt::format("{} on line {}", excerpt(cell), line);
  }

  // Returns whether the cell is one.
  bool append_number(Column& column, std::string_view cell, uint64_t line) {
    if (how_.decimal_mark) {
      const std::optional<std::string> number = read_decimal(cell, *how_.decimal_mark);
      document_ += number.value_or("");
      return number.has_value();
    }
    if (is_plain_number(cell)) {
      if (column.point_in_doubt && cell.find('.') != cell.npos && &column != &columns_[key_]) {
        if (!shows_decimal_point(cell)) refuse_number(column, cell, line, "a decimal point, or with points");
        column.point_in_doubt = false;
      }
      document_ += cell;
      return true;
    }
    if (&column == &columns_[key_] || !depends_on_decimal_mark(cell)) return false;
    refuse_number(column, cell, line, "a decimal comma, or with commas");
  }

  [[noreturn]] static void refuse_number(const Column& column, std::string_view cell, uint64_t line,
                                         std::string_view marks) {
    throw BadInput(
        line,
        fmt::format("{0} in the column {1} may be a number with {2} between thousands. Give --decimal-mark "
                    "comma or --decimal-mark point, or --text-fields {1} to keep it as text",
                    excerpt(cell), excerpt(column.name), marks));
  }

  CsvRow header_;
  const Reading& how_;
  const RecordSink& sink_;
  char delimiter_;
  bool drops_apostrophes_;
  std::vector<Column> columns_;
  size_t most_cells_ = 0;
  size_t key_ = 0;
  std::optional<size_t> sort_;
  bool numeric_sort_ = false;

  std::string document_;
  uint64_t last_line_ = 0;
  std::string last_label_;
  bool noted_header_ = false;
  bool noted_quotes_ = false;
  bool noted_apostrophe_ = false;
};

// What is passed need not be CSV.
void go_to_line(Input& input, uint64_t line) {
  while (input.line() < line) {
    const std::string_view ahead = input.peek(1);
    if (ahead.empty()) throw BadInput(input.line(), "the file ends before the line that --header-line names");
    input.skip(std::min(ahead.find_first_of("\r\n"), ahead.size() - 1) + 1);
  }
}

// Null if the file has no rows.
const CsvRow* read_header(RowReader& rows, const Layout& layout, const RecordSink& sink) {
  std::vector<std::string> above;
  const CsvRow* row = rows.next();
  for (size_t passed = 0; passed < layout.rows_above; ++passed, row = rows.next()) {
    if (passed <= kMostRowsQuoted)
      above.push_back(passed < kMostRowsQuoted ? row_excerpt(*row, layout.delimiter) : "more");
  }
  if (!layout.sure) {
    throw BadInput(row->line, fmt::format("it is not clear whether {} is the header{}. Give its line with "
                                          "--header-line, or --header-line 0 if there is none",
                                          row_excerpt(*row, layout.delimiter),
                                          above.empty() ? "" : ", below " + listed(above)));
  }
  if (!above.empty())
    sink.note(fmt::format("Line {} is taken as the header, which leaves out {}. --header-line names another.",
                          row->line, listed(above)));
  return row;
}

CsvRow numbered_header(CsvRow first) {
  for (size_t index = 0; index < first.cells.size(); ++index)
    first.cells[index] = fmt::format("column {}", index + 1);
  return first;
}

}  // namespace

void read_columns(Input& input, Format format, const Table& table, const Reading& how,
                  const RecordSink& sink) {
  const std::string delimiters = how.delimiter           ? std::string{*how.delimiter}
                                 : format == Format::tsv ? "\t,;|"
                                                         : ",;\t|";
  go_to_line(input, how.header_line.value_or(0));
  const Layout layout = find_layout(input, delimiters, how);
  const bool is_sheet = looks_like_sheet(input);
  RowReader rows(input, layout.delimiter, how.quotes.value_or(true));
  const CsvRow* row = read_header(rows, layout, sink);
  if (row == nullptr) return;
  if (layout.delimiter != delimiters.front())
    sink.note(fmt::format("Cells are parted by {}.",
                          layout.delimiter == '\t' ? "tabs" : excerpt({&layout.delimiter, 1})));

  const bool has_header = how.header_line != 0U;
  Columns columns(has_header ? *row : numbered_header(*row), layout, is_sheet, table, how, sink);
  for (row = has_header ? rows.next() : row; row != nullptr; row = rows.next()) {
    if (columns.is_header_again(*row)) continue;
    Request put = columns.put_of(*row);
    sink.take(row->line, {&put, 1});
  }
  columns.note_doubts();
}

}  // namespace gyre::cli
