#include "cli/tabulate.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/output.h"

namespace gyre::cli {

std::string tabulate(std::string_view alignment, const std::vector<Row>& rows) {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += fmt::format(fmt::runtime(alignment[i] == '<' ? "{:<{}}  " : "{:>{}}  "), row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return legible(text);
}

}  // namespace gyre::cli
