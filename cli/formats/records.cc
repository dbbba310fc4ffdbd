#include "cli/formats/records.h"

#include <filesystem>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "cli/formats/columns.h"
#include "cli/formats/json_records.h"
#include "cli/formats/seen_keys.h"

namespace gyre::cli {
namespace {

constexpr std::string_view kUtf16 =
    "the file is in UTF-16. Save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`";

// By their first bytes.
constexpr auto kOtherFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xff\xfe", kUtf16},
    {"\xfe\xff", kUtf16},
    {"\x1f\x8b", "the file is compressed. Pipe it through `gunzip`"},
    {"PK\3\4", "the file is a workbook or an archive. Save the sheet as CSV in UTF-8"},
    {"```", "the file starts with a code fence. Take out its first and its last line"},
});

void require_text(Input& input) {
  if (input.peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) input.skip(kByteOrderMark.size());
  const std::string_view start = input.peek(4).substr(0, 4);
  for (const auto& [magic, cause] : kOtherFiles) {
    if (start.starts_with(magic)) throw BadInput(1, std::string(cause));
  }
  if (start.find('\0') != std::string_view::npos) throw BadInput(1, std::string(kUtf16));
}

bool has_options_for_cells(const Reading& how) {
  return how.delimiter || how.decimal_mark || !how.text_fields.empty() || how.header_line ||
         how.quotes.has_value() || how.drop_apostrophes.has_value();
}

Format detect_format(Input& input, const Reading& how) {
  const std::string extension = boost::to_lower_copy(std::filesystem::path(how.path).extension().string());
  if (extension == ".gyre") return Format::gyre;
  if (extension == ".tsv" || extension == ".tab") return Format::tsv;
  if (extension == ".csv" || has_options_for_cells(how)) return Format::csv;
  if (how.key_field.empty() && how.sort_field.empty() && looks_like_export(input)) return Format::gyre;
  if (extension == ".jsonl" || extension == ".ndjson") return Format::jsonl;
  return extension == ".json" || looks_like_json(input) ? Format::json : Format::csv;
}

void check_options(Format format, const Table& table, const Reading& how) {
  if (format != Format::csv && format != Format::tsv && has_options_for_cells(how))
    throw std::invalid_argument(
        "--delimiter, --quote, --header-line, --decimal-mark, --text-fields and --apostrophes are for CSV "
        "and TSV");
  if (format == Format::gyre && !(how.key_field.empty() && how.sort_field.empty()))
    throw std::invalid_argument(
        "the format `gyre` has its own keys, and takes no --key-field or --sort-field");
  if (table.sort_key == SortKey::none && !how.sort_field.empty()) {
    throw std::invalid_argument(fmt::format(
        "the table '{}' has no sort keys, so --sort-field does not apply. A table made with --sort-key has",
        table.name));
  }
}

// Returns its stored key.
std::string check_record(std::span<Request> puts, const Table& table) {
  if (puts.size() > 1 && table.conflicts != Conflicts::keep) {
    throw std::invalid_argument(fmt::format(
        "the record has {} siblings, which need a table made with --conflicts keep", puts.size()));
  }
  for (Request& put : puts) {
    put.table = table.name;
    if (const auto fault = put.fault()) throw std::invalid_argument(*fault);
  }
  if (!puts[0].sort && table.sort_key != SortKey::none)
    throw std::invalid_argument(
        fmt::format("the record has no sort key, which the table '{}' needs", table.name));
  return stored_key(table.id, *puts[0].key(), sort_term(table, puts[0].sort));
}

std::string repetition(const Request& put, uint64_t first_line) {
  if (put.sort) {
    return fmt::format("the key {} with the sort key {} repeats that of line {}", excerpt(*put.key()),
                       excerpt(*put.sort), first_line);
  }
  return fmt::format(
      "the key {} repeats that of line {}. Records that share a key need a table made with --sort-key, and "
      "--sort-field",
      excerpt(*put.key()), first_line);
}

}  // namespace

void read_records(Input& input, const Table& table, const Reading& how, const RecordSink& sink) {
  require_text(input);
  const Format format = how.format ? *how.format : detect_format(input, how);
  check_options(format, table, how);

  if (format == Format::gyre && !how.format)
    sink.note("The file is read as an export, with a key and a value on each line.");

  SeenKeys seen;
  const auto take = [&](uint64_t line, std::span<Request> puts) {
    const std::string stored = blaming_line(line, [&] { return check_record(puts, table); });
    if (const auto first_line = seen.add(stored, line))
      throw BadInput(line, repetition(puts[0], *first_line));
    sink.take(line, puts);
  };
  const RecordSink checked{take, sink.note};
  if (format == Format::gyre) return read_export(input, checked);
  if (format == Format::json || format == Format::jsonl)
    return read_documents(input, format, table, how, checked);
  read_columns(input, format, table, how, checked);
}

}  // namespace gyre::cli
