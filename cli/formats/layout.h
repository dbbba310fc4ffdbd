// Finds out from the start of a CSV file what parts its cells, and where its header is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/formats/rows.h"

namespace gyre::cli {

struct Layout {
  char delimiter = ',';
  uint64_t header_line = 1;  // Above it there may be a title, or notes.
};

// Of the `delimiters`, the first wins a tie. `key_field` is the name of a column, or empty.
Layout find_layout(std::string_view head, std::string_view delimiters, std::string_view key_field);

// The cell that has this name, or else one that has it in another letter case.
std::optional<size_t> find_column(const CsvRow& header, std::string_view name);
std::string column_name(const std::string& cell);

}  // namespace gyre::cli
