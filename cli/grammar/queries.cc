#include <limits>

#include "cli/grammar/grammar.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

constexpr const char* kConditions =
    R"(A condition is a field, one of = != < <= > >= ^= (starts with), and a value, as in
--where 'unit price<5000'. A field is a path like address.city. On an array, any
element may match. zip=12345 finds the number and the text, and zip="12345" the text.)";

void add_bounds(CLI::App& command, Selection& selection) {
  add_text(command, "--from", "X", "From this key on; within one key, this sort key", selection.from);
  add_text(command, "--to", "Y", "Up to but not including this", selection.to);
  add_text(command, "--prefix", "TEXT", "Only keys, or one key's sort keys, that start so", selection.prefix);
}

void add_selection(CLI::App& command, Selection& selection) {
  const auto take = [&selection](const std::vector<std::string>& conditions) {
    for (Text text : conditions)
      selection.where.push_back(blaming("--where", [&] { return parse_where(text); }));
  };
  command
      .add_option_function<std::vector<std::string>>("--where", take,
                                                     "Only documents that meet each of these")
      ->type_name("COND")
      ->allow_extra_args(false);
  add_text(command, "--key", "KEY", "Only the records of this key, from its replicas", selection.key);
  add_bounds(command, selection);
  command.footer(kConditions);
}

void add_paging(CLI::App& command, Scan& scan, std::string& cursor) {
  command.add_flag("--reverse", scan.reverse, "In descending order");
  add_option(command, "--limit", "N", "Stop after this many results, and print a cursor", [&scan](Text text) {
    scan.limit = parse_number(text, 1U, std::numeric_limits<uint32_t>::max());
  });
  add_option(command, "--cursor", "CURSOR", "Go on where the same command stopped",
             [&cursor](Text text) { cursor = text; });
}

}  // namespace

void add_query_commands(Grammar& gyre) {
  struct Given {
    Scan scan;
    std::string cursor;
    std::string group_by;
    Statistics statistics;
  };
  auto& given = gyre.keep<Given>();
  const std::string group = "Find";
  const auto list = [&] {
    given.scan.cursor = blaming(
        "--cursor", [&] { return parse_cursor(given.cursor, given.scan.order_by, given.scan.reverse); });
    run_scan(gyre.common(), given.scan);
  };

  CLI::App& scan = gyre.add_command(group, "scan", "List a table's records, or one key's in order", list);
  add_text(scan, "KEY", "", "Only its records, by their sort keys", given.scan.selection.key);
  add_bounds(scan, given.scan.selection);
  add_paging(scan, given.scan, given.cursor);
  scan.add_flag("--local", given.scan.local, "This peer's own copies, with no quorum or repair");
  gyre.add_data_options(scan, "How long to wait for a page (default 5s)");

  CLI::App& query = gyre.add_command(group, "query", "Find JSON documents by their fields", list);
  add_selection(query, given.scan.selection);
  add_fields(query, "--fields", "Return only these parts of each", given.scan.fields);
  add_field(query, "--order-by", "In the order of this field", given.scan.order_by);
  add_paging(query, given.scan, given.cursor);
  gyre.add_explain_option(query);
  gyre.add_data_options(query, "For a page (default 5s; with --order-by, 10m)");

  CLI::App& aggregate = gyre.add_command(group, "aggregate", "Count, add up and average documents", [&] {
    run_aggregate(gyre.common(), {given.scan.selection, given.group_by}, given.statistics);
  });
  add_selection(aggregate, given.scan.selection);
  add_field(aggregate, "--group-by", "One row for each value of this field", given.group_by);
  aggregate.add_flag("--count")->description("The number of records, which is always shown");
  add_field(aggregate, "--sum", "The sum of this field's numbers", given.statistics.sum);
  add_field(aggregate, "--avg", "Their mean", given.statistics.avg);
  add_field(aggregate, "--min", "This field's least value", given.statistics.min);
  add_field(aggregate, "--max", "Its greatest", given.statistics.max);
  gyre.add_explain_option(aggregate);
  gyre.add_data_options(aggregate, "How long to wait for a page (default 5s)");
}

}  // namespace gyre::cli
