// Turns a file into the Puts that store it, in constant memory.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/formats/cells.h"
#include "cli/formats/input.h"
#include "wire/request.h"

namespace gyre::cli {

enum class Format : uint8_t { csv, tsv, json, jsonl, gyre };

// In a file that has several, the first of these counts.
inline constexpr auto kUsualKeyFields = std::to_array<std::string_view>({"_key", "key", "id", "_id"});
inline constexpr auto kUsualSortFields = std::to_array<std::string_view>({"_sort", "sort"});

// What is not given is found out from the file's name and its start.
struct Reading {
  std::optional<Format> format;
  std::string key_field;
  std::string sort_field;
  // The rest, but for the path, are for CSV and TSV.
  std::optional<char> delimiter;
  std::optional<DecimalMark> decimal_mark;
  std::vector<std::string> text_fields;  // Their cells are never numbers.
  std::optional<uint64_t> header_line;   // Zero if there is no header.
  std::optional<bool> quotes;            // Whether they enclose cells, or are text like any other.
  std::optional<bool> drop_apostrophes;  // Those that a Sheet puts before text.
  std::string path;                      // `-` is standard input.
};

struct RecordSink {
  // A record's Put, or one for each of its siblings, with the line on which it starts.
  std::function<void(uint64_t line, std::span<Request> puts)> take;
  // A whole sentence on what was assumed, or what looks wrong.
  std::function<void(const std::string& note)> note;
};

// The sink gets only records that fit the table, and each key once. Throws BadInput at the first that is bad,
// and std::invalid_argument for options that fit neither the table nor the format.
void read_records(Input& input, const Table& table, const Reading& how, const RecordSink& sink);

}  // namespace gyre::cli
