// Reads a text as `import` would, and keeps what would have been stored.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "cli/formats/records.h"
#include "tests/cli/sample.h"

namespace gyre::cli {

using Lines = std::vector<std::string>;

struct Outcomes {
  std::vector<Request> puts;
  Lines records;  // "KEY VALUE", or "KEY/SORT VALUE".
  std::string notes;
  std::string refusal;  // "line N: CAUSE"
};

inline Table table_with(SortKey sort_key) {
  return {.id = TableId::standard, .name = "t", .sort_key = sort_key};
}

// The text comes in small pieces, so that their edges fall everywhere.
inline Outcomes read_text(std::string_view text, const Reading& how = {.key_field = "id"},
                          const Table& table = table_with(SortKey::none)) {
  const size_t piece = text.size() < kMiB ? 3 : kMiB;
  Input input([&](char* buffer, size_t size) {
    const size_t count = text.copy(buffer, std::min(size, piece));
    text.remove_prefix(count);
    return count;
  });
  Outcomes got;
  const auto take = [&](uint64_t, std::span<Request> puts) {
    for (const Request& request : puts) {
      const Put& put = std::get<Put>(request.action);
      got.records.push_back(put.key + (request.sort ? '/' + *request.sort : "") + ' ' + put.value);
      got.puts.push_back(request);
    }
  };
  try {
    read_records(input, table, how, {take, [&](const std::string& note) { got.notes += note + '\n'; }});
  } catch (const BadInput& bad) {
    got.refusal = fmt::format("line {}: {}", bad.line, bad.what());
  }
  return got;
}

// The records, or else the refusal, one a line.
inline std::string result_of_reading(std::string_view text, const Reading& how = {.key_field = "id"},
                                     const Table& table = table_with(SortKey::none)) {
  const Outcomes got = read_text(text, how, table);
  return got.refusal.empty() ? fmt::to_string(fmt::join(got.records, "\n")) : got.refusal;
}

}  // namespace gyre::cli
