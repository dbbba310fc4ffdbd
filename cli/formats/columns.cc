#include "cli/formats/columns.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/formats/layout.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

constexpr size_t kHeadBytes = 64 * kKiB;
constexpr size_t kMostNamesListed = 20;
constexpr auto kTotalLabels = std::to_array<std::string_view>({"total", "totals", "grand total", "sum"});

struct Column {
  std::string name;
  std::string member;  // The name as JSON, with its colon.
  bool only_text = false;

  uint64_t numbers = 0;
  uint64_t texts = 0;
  uint64_t quantities = 0;  // How many of the first texts look like one.
  std::string first_text;   // With its line.
};

class Columns {
 public:
  Columns(const CsvRow& header, const Table& table, const Reading& how, const RecordSink& sink)
      : header_(header), how_(how), sink_(sink) {
    name_columns(table);
    key_ =
        how.key_field.empty() ? find_usual(kUsualKeyFields).value_or(0) : find("--key-field", how.key_field);
    if (how.key_field.empty())
      sink.note(fmt::format("Keys come from the column {}.", excerpt(columns_[key_].name)));
    if (table.sort_key != SortKey::none) {
      sort_ = how.sort_field.empty() ? find_usual(kUsualSortFields) : find("--sort-field", how.sort_field);
      if (!sort_)
        refuse_header(fmt::format("the table '{}' has sort keys, so give --sort-field", table.name));
      numeric_sort_ = table.sort_key == SortKey::number;
    }
    for (const std::string& name : how.text_fields) columns_[find("--text-fields", name)].only_text = true;
  }

  Request put_of(const CsvRow& row) {
    if (row.cells.size() < header_.width() || row.width() > columns_.size()) {
      throw BadInput(row.line,
                     fmt::format("the row has {}, and the header on line {} has {}",
                                 counted(row.cells.size(), "cell", "cells"), header_.line, header_.width()));
    }
    document_.clear();
    for (size_t index = 0, width = row.width(); index < width; ++index) {
      if (!row.cells[index].empty()) append_cell(index, row.cells[index], row.line);
    }
    document_ += '}';
    require_utf8(document_, row.line);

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

  std::string key_at(size_t index, const CsvRow& row, std::string_view what) const {
    if (index < row.width() && !row.cells[index].empty())
      return row.cells[index].substr(has_apostrophe(row.cells[index]) ? 1 : 0);
    throw BadInput(row.line, fmt::format("the column {} is empty, so the row has no {}",
                                         excerpt(columns_[index].name), what));
  }

  void append_cell(size_t index, std::string_view cell, uint64_t line) {
    Column& column = columns_[index];
    document_.append(1, document_.empty() ? '{' : ',').append(column.member);
    if (has_apostrophe(cell)) return append_utf8_string(document_, cell.substr(1));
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
  bool append_number(const Column& column, std::string_view cell, uint64_t line) {
    if (how_.decimal_mark) {
      const std::optional<std::string> number = read_decimal(cell, *how_.decimal_mark);
      document_ += number.value_or("");
      return number.has_value();
    }
    if (is_plain_number(cell)) {
      document_ += cell;
      return true;
    }
    if (&column == &columns_[key_] || !depends_on_decimal_mark(cell)) return false;
    throw BadInput(
        line, fmt::format("{} in the column {} may be a number with a decimal comma, or with commas between "
                          "thousands. Give --decimal-mark comma or --decimal-mark point, or --text-fields {} "
                          "to keep it as text",
                          excerpt(cell), excerpt(column.name), excerpt(column.name)));
  }

  CsvRow header_;
  const Reading& how_;
  const RecordSink& sink_;
  std::vector<Column> columns_;
  size_t key_ = 0;
  std::optional<size_t> sort_;
  bool numeric_sort_ = false;

  std::string document_;
  uint64_t last_line_ = 0;
  std::string last_label_;
};

}  // namespace

void read_columns(Input& input, Format format, const Table& table, const Reading& how,
                  const RecordSink& sink) {
  const std::string delimiters = how.delimiter           ? std::string{*how.delimiter}
                                 : format == Format::tsv ? "\t,;|"
                                                         : ",;\t|";
  const Layout layout = find_layout(input.peek(kHeadBytes).substr(0, kHeadBytes), delimiters, how.key_field);
  RowReader rows(input, layout.delimiter);
  const CsvRow* row = rows.next();
  if (row == nullptr) return;
  if (row->line < layout.header_line)
    sink.note(
        fmt::format("Line {} is taken as the header, and what is above it is left out.", layout.header_line));
  while (row->line < layout.header_line) row = rows.next();

  Columns columns(*row, table, how, sink);
  while ((row = rows.next()) != nullptr) {
    Request put = columns.put_of(*row);
    sink.take(row->line, {&put, 1});
  }
  columns.note_doubts();
}

}  // namespace gyre::cli
