#include <span>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "present/json.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

// With no index on the field, each page takes a pass over all that is selected.
constexpr Duration kOrderingTimeout = 10min;

std::string page_text(const Page& page, bool json) {
  std::string text;
  for (const Entry& entry : page.entries) {
    if (json) {
      append_entry_json(text, entry.key, entry);
      continue;
    }
    const std::string sort =
        entry.sort.empty() ? "" : fmt::format("{:<15} ", printable(spelling(entry.sort)));
    for (const std::string& value : values_of(entry))
      text += fmt::format("{:<23} {}{}\n", printable(entry.key), sort, one_line(value));
  }
  return text;
}

bool prints_json(const CommonOptions& options) { return options.json || !output_is_terminal(); }

void explain(const CommonOptions& options, const Plan& plan, std::span<const Hop> path, uint64_t results) {
  print(options.json ? plan_json(plan, path) : plan_report(plan, path, results));
}

void tell_of_build(const Plan& plan) {
  if (!plan.building.empty())
    remark(fmt::format("The index {} is still being built, so this answer came without it.", plan.building));
}

// A mistyped condition is still a condition, which nothing meets.
void tell_of_no_match(std::span<const Where> conditions) {
  if (conditions.empty()) return;
  remark(
      "No record meets the conditions. Names and texts are case-sensitive, and each condition needs its own "
      "--where.");
  for (const Where& where : conditions) {
    const bool is_bound = where.test >= Where::Test::less && where.test <= Where::Test::at_least;
    if (is_bound && !where.only_text && where.value.find_first_of("0123456789") < 2 &&
        !number_term(where.value))
      remark(fmt::format("'{}' is not a number like 5 or -0.5, so it was compared only with texts.",
                         printable(where.value)));
  }
}

// What would make a figure smaller than the user may think.
void tell_of_gaps(const Totals& totals, const Statistics& wanted, const std::string& group_by) {
  if (!group_by.empty() && totals.groups.size() == 1 && totals.groups.contains(term_of(Tag::null)))
    remark(fmt::format("None of these records has a value in the field '{}'.", printable(group_by)));
  if (totals.not_json > 0)
    remark(counted(totals.not_json, "record is not JSON, and so has", "records are not JSON, and so have") +
           " no fields.");
  for (size_t place = 0; const std::string& field : wanted.fields()) {
    Measure all;
    for (const auto& [term, group] : totals.groups) all.add(group.measures.at(place));
    ++place;
    if (all.records == 0 && !totals.groups.empty()) {
      remark(fmt::format("None of these records has the field '{}'.", printable(field)));
    } else if (all.numbers < all.records && (field == wanted.sum || field == wanted.avg)) {
      remark(fmt::format("Some values of '{}' are not numbers, and are left out of sums and averages.",
                         printable(field)));
    }
  }
}

}  // namespace

void run_scan(CommonOptions options, Scan scan) {
  if (!scan.order_by.empty() && !options.timeout) options.timeout = kOrderingTimeout;
  Session session(scan.local ? options.pinned() : options);
  Plan plan;
  std::vector<Hop> path;
  uint64_t results = 0;
  const std::string cursor = session.scan(scan, [&](const Page& page, std::span<const Hop> hops) {
    if (plan.building.empty()) tell_of_build(page.plan);
    add_plan(plan, page.plan);
    results += page.entries.size();
    if (!options.explain) return print(page_text(page, prints_json(options)));
    path.insert(path.end(), hops.begin(), hops.end());
  });
  if (options.explain) {
    explain(options, plan, path, results);
  } else if (!cursor.empty()) {
    remark("To go on, add --cursor " + cursor_text(cursor, scan.order_by, scan.reverse));
  }
  if (results == 0 && scan.cursor.empty()) tell_of_no_match(scan.selection.where);
  session.refresh_memory();
}

void run_aggregate(const CommonOptions& options, Aggregate aggregate, const Statistics& wanted) {
  const bool grouped = !aggregate.group_by.empty();
  aggregate.fields = wanted.fields();
  Session session(options);
  std::vector<Hop> path;
  const Subtotals sum = session.aggregate(aggregate, &path);
  const std::vector<Figures> groups = figures_of(sum.totals, wanted, grouped);

  tell_of_build(sum.plan);
  if (options.explain) {
    explain(options, sum.plan, path, groups.size());
  } else if (prints_json(options)) {
    std::string lines;
    for (const Figures& group : groups) lines += group_json(group);
    print(lines);
  } else {
    print(groups_report(groups, grouped));
  }
  if (sum.totals.groups.empty()) tell_of_no_match(aggregate.selection.where);
  tell_of_gaps(sum.totals, wanted, aggregate.group_by);
  session.refresh_memory();
}

}  // namespace gyre::cli
