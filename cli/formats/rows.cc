#include "cli/formats/rows.h"

#include <algorithm>

#include <csv.h>
#include <fmt/core.h>

#include "wire/request.h"

namespace gyre::cli {
namespace {

constexpr unsigned char kLenient = CSV_REPALL_NL;
constexpr unsigned char kStrict = kLenient | CSV_STRICT | CSV_STRICT_FINI;
constexpr unsigned char kNeverInUtf8 = 0xff;

bool has_text(const std::string& cell) { return !cell.empty(); }

bool is_blank(const std::string& cell) { return cell.find_first_not_of(" \u00a0") == std::string::npos; }

}  // namespace

size_t CsvRow::filled() const { return static_cast<size_t>(std::ranges::count_if(cells, has_text)); }

size_t CsvRow::width() const {
  return static_cast<size_t>(cells.rend() - std::find_if(cells.rbegin(), cells.rend(), has_text));
}

RowReader::RowReader(Input& input, char delimiter, bool quotes)
    : input_(input), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), kStrict);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
  if (!quotes) csv_set_quote(parser_.get(), kNeverInUtf8);
  csv_set_blk_size(parser_.get(), 64 * kKiB);
}

RowReader::~RowReader() { csv_free(parser_.get()); }

const CsvRow* RowReader::next() {
  while (read_row()) {
    if (cells_ > kMaxColumns)
      throw BadInput(row_.line, fmt::format("a row has at most {} cells", kMaxColumns));
    row_.cells.resize(cells_);
    if (!std::ranges::all_of(row_.cells, is_blank)) return &row_;
  }
  return nullptr;
}

// The parser gets at most a line at a time, so it never runs past the end of a row.
bool RowReader::read_row() {
  row_.line = input_.line();
  row_.starts_file = input_.peek(1).starts_with(kByteOrderMark[0]) &&
                     input_.peek(kByteOrderMark.size()).starts_with(kByteOrderMark);
  if (row_.starts_file) input_.skip(kByteOrderMark.size());
  cells_ = 0;
  row_ended_ = false;
  for (const uint64_t start = input_.offset(); !row_ended_;) {
    const std::string_view ahead = input_.peek(1);
    if (ahead.empty()) {
      if (csv_fini(parser_.get(), end_cell, end_row, this) == 0) return row_ended_;
      throw BadInput(
          row_.line,
          "a quote opens in this row and is never closed. If quotes are plain text here, give --quote none");
    }
    const auto* line_end = std::ranges::find_if(ahead, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view piece(ahead.begin(), line_end == ahead.end() ? line_end : line_end + 1);
    row_.spans_lines = input_.line() > row_.line;
    feed(piece);
    input_.skip(piece.size());
    if (input_.offset() - start > kMaxValueBytes)
      throw BadInput(row_.line,
                     "a row has at most 8 MiB, and this one has more, or a quote that is never closed");
  }
  return true;
}

// A quote within a cell that is not quoted, as in 5" nail, can only be meant as it stands. A stray one in a
// quoted cell could swallow rows.
void RowReader::feed(std::string_view text) {
  const auto parse = [&](unsigned char options, size_t bytes) {
    csv_set_opts(parser_.get(), options);
    text.remove_prefix(csv_parse(parser_.get(), text.data(), bytes, end_cell, end_row, this));
  };
  for (parse(kStrict, text.size()); !text.empty(); parse(kStrict, text.size())) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_->quoted != 0) {
      throw BadInput(
          row_.line,
          "a quoted cell in this row is not closed, or goes on after its closing quote. Within quotes, "
          "a quote is written twice. If quotes are plain text here, give --quote none");
    }
    parse(kLenient, 1);
  }
}

void RowReader::end_cell(void* text, size_t size, void* reader) {
  auto& self = *static_cast<RowReader*>(reader);
  if (++self.cells_ > kMaxColumns) return;
  if (self.row_.cells.size() < self.cells_) self.row_.cells.emplace_back();
  self.row_.cells[self.cells_ - 1] = std::string_view(static_cast<const char*>(text), size);
}

void RowReader::end_row(int /*terminator*/, void* reader) {
  static_cast<RowReader*>(reader)->row_ended_ = true;
}

}  // namespace gyre::cli
