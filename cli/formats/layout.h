// Finds out from the start of a CSV file what parts its cells, and where its header is.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/formats/records.h"
#include "cli/formats/rows.h"

namespace gyre::cli {

struct Layout {
  char delimiter = ',';
  size_t rows_above = 0;       // A title, or notes, above the header.
  bool sure = true;            // Otherwise the header may well be a record, or another row the header.
  std::vector<CsvRow> sample;  // The first rows below the header.
};

// Consumes nothing. Of the `delimiters`, the first wins a tie. With `how.header_line`, the input is at that
// line.
Layout find_layout(Input& input, std::string_view delimiters, const Reading& how);

// The cell that has this name, or else one that has it in another letter case.
std::optional<size_t> find_column(const CsvRow& header, std::string_view name);
std::string column_name(const std::string& cell);

}  // namespace gyre::cli
