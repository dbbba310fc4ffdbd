#include <limits>

#include "cli/grammar/grammar.h"

namespace gyre::cli {
namespace {

char parse_delimiter(Text text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && text.find_first_of("\"\r\n") == std::string::npos) return text[0];
  throw std::invalid_argument("it is one character other than a quote, or `tab`");
}

}  // namespace

void add_file_commands(Grammar& gyre) {
  auto& how = gyre.keep<Reading>();
  const std::string group = "Manage data";

  CLI::App& in = gyre.add_command(group, "import", "Store the records of a CSV, TSV or JSON file",
                                  [&] { run_import(gyre.common(), how); });
  add_text(in, "FILE", "", "A file, or - for standard input", how.path)->required();
  add_field(in, "--key-field", "Has the key (default: key, id or the first column)", how.key_field);
  add_field(in, "--sort-field", "Has the sort key, in a table that has them", how.sort_field);
  add_option(in, "--format", "FORMAT", "csv, tsv, json, jsonl or gyre (default: detected)", [&](Text text) {
    how.format = parse_choice<Format>(text, {{"csv", Format::csv},
                                             {"tsv", Format::tsv},
                                             {"json", Format::json},
                                             {"jsonl", Format::jsonl},
                                             {"gyre", Format::gyre}});
  });
  add_option(in, "--delimiter", "CHAR", "Between cells (default: detected among , ; tab |)",
             [&](Text text) { how.delimiter = parse_delimiter(text); });
  add_option(in, "--quote", "QUOTE", "double (the default), or none if quotes are plain text",
             [&](Text text) { how.quotes = parse_choice<bool>(text, {{"double", true}, {"none", false}}); });
  add_option(
      in, "--header-line", "N", "The header's line, or 0 for none (default: detected)",
      [&](Text text) { how.header_line = parse_number(text, 0U, std::numeric_limits<uint32_t>::max()); });
  add_option(
      in, "--apostrophes", "WHAT", "keep or drop that of '007 (default: drop in an export)",
      [&](Text text) { how.drop_apostrophes = parse_choice<bool>(text, {{"keep", false}, {"drop", true}}); });
  add_option(in, "--decimal-mark", "MARK", "point for 1,234.5, or comma for 1.234,5", [&](Text text) {
    how.decimal_mark =
        parse_choice<DecimalMark>(text, {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
  });
  add_fields(in, "--text-fields", "Columns that are text, even if they look like numbers", how.text_fields);
  gyre.add_client_options(in, "How long to wait for a write (default 30s)");
  gyre.add_table_option(in);
  gyre.add_consistency_option(in);
  in.footer(
      "It stops at the first bad record, and says what was stored. A record replaces any\nthat the table has "
      "under its key.");

  CLI::App& out = gyre.add_command(group, "export", "Print all of a table, for `import` or a spreadsheet",
                                   [&] { run_export(gyre.common(), how.format.value_or(Format::gyre)); });
  add_option(out, "--format", "FORMAT", "gyre (the default), which keeps everything, or csv", [&](Text text) {
    how.format = parse_choice<Format>(text, {{"gyre", Format::gyre}, {"csv", Format::csv}});
  });
  gyre.add_data_options(out, "How long to wait for a page (default 5s)");
}

}  // namespace gyre::cli
