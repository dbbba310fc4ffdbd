// Cuts CSV into rows and cells. Spaces around a cell count only within quotes, and blank rows are left out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/formats/input.h"

struct csv_parser;

namespace gyre::cli {

inline constexpr size_t kMaxColumns = 16'384;  // As in spreadsheets.

struct CsvRow {
  uint64_t line = 0;  // On which it starts.
  std::vector<std::string> cells;
  bool spans_lines = false;
  bool starts_file = false;  // A byte-order mark came before it.

  // The number of cells that are not empty, and that up to the last of them.
  size_t filled() const;
  size_t width() const;
};

class RowReader {
 public:
  RowReader(Input& input, char delimiter, bool quotes);
  ~RowReader();

  // Null at the end. The row is valid until the next call. Throws BadInput.
  const CsvRow* next();

 private:
  bool read_row();
  void feed(std::string_view text);
  static void end_cell(void* text, size_t size, void* reader);
  static void end_row(int terminator, void* reader);

  Input& input_;
  std::unique_ptr<csv_parser> parser_;
  CsvRow row_;
  size_t cells_ = 0;  // So far. The strings of the row before are reused.
  bool row_ended_ = false;
};

}  // namespace gyre::cli
