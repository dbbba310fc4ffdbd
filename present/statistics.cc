#include "present/statistics.h"

#include <algorithm>

#include "present/entry_json.h"

namespace gyre {
namespace {

Measure measure_at(const Group& group, size_t field) {
  return field < group.measures.size() ? group.measures[field] : Measure();
}

Term or_null(const Term& term) { return term.empty() ? term_of(Tag::null) : term; }
Term number_or_null(const std::string& json) { return or_null(number_term(json).value_or("")); }

Figures group_figures(const Term& term, const Group& group, const Statistics& wanted) {
  const std::vector<std::string> fields = wanted.fields();
  const auto of = [&](const std::string& field) {
    return measure_at(group, static_cast<size_t>(std::ranges::find(fields, field) - fields.begin()));
  };
  Figures figures = {{"group", term}, {"count", number_or_null(std::to_string(group.count))}};
  if (!wanted.sum.empty()) figures.push_back({"sum", number_or_null(of(wanted.sum).sum_json())});
  if (!wanted.avg.empty()) figures.push_back({"avg", number_or_null(of(wanted.avg).average_json())});
  if (!wanted.min.empty()) figures.push_back({"min", or_null(of(wanted.min).least)});
  if (!wanted.max.empty()) figures.push_back({"max", or_null(of(wanted.max).greatest)});
  return figures;
}

}  // namespace

std::vector<std::string> Statistics::fields() const {
  std::vector<std::string> distinct;
  for (const std::string& field : {sum, avg, min, max}) {
    if (!field.empty() && std::ranges::count(distinct, field) == 0) distinct.push_back(field);
  }
  return distinct;
}

std::vector<Figures> figures_of(const Totals& totals, const Statistics& wanted, bool grouped) {
  std::vector<Figures> groups;
  groups.reserve(totals.groups.size());
  for (const auto& [term, group] : totals.groups) groups.push_back(group_figures(term, group, wanted));
  if (groups.empty() && !grouped) groups.push_back(group_figures(term_of(Tag::null), {}, wanted));
  return groups;
}

std::string group_json(const Figures& group) {
  std::string json;
  for (const auto& [name, value] : group) append_term_member(json += json.empty() ? '{' : ',', name, value);
  return json + "}\n";
}

Coverage coverage_of(const Totals& totals, size_t field) {
  if (totals.groups.empty()) return {};
  const Group& all = totals.groups.begin()->second;
  return {all.count, all.count - measure_at(all, field).records - totals.not_json, totals.not_json};
}

}  // namespace gyre
