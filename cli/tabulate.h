#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gyre::cli {

using Row = std::vector<std::string>;

// Legible text in columns. `alignment` has a '<' or a '>' for each.
std::string tabulate(std::string_view alignment, const std::vector<Row>& rows);

}  // namespace gyre::cli
