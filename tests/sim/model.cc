#include "tests/sim/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace gyre::sim {
namespace {

using Test = Where::Test;

constexpr std::array kFields{"a", "b", "in.c"};

std::string json_of(const Scalar& scalar) {
  return std::holds_alternative<std::string>(scalar) ? '"' + spelt(scalar) + '"' : spelt(scalar);
}

std::optional<Scalar> number_in(const Where& where) {
  const bool is_number = !where.only_text &&
                         where.value.find_first_not_of("-.0123456789") == std::string::npos &&
                         !where.value.empty() && where.value != "007";
  return is_number ? std::optional<Scalar>(static_cast<int64_t>(std::llround(std::stod(where.value) * 100)))
                   : std::nullopt;
}

bool meets(const Scalar& value, const Where& where) {
  const std::optional<Scalar> number = number_in(where);
  const bool is_text = std::holds_alternative<std::string>(value);
  const bool equal = value == number || (spelt(value) == where.value && (is_text || !where.only_text));
  const Scalar bound = number.value_or(where.value);
  const bool alike = value.index() == bound.index();
  switch (where.test) {
    case Test::equal:
      return equal;
    case Test::unequal:
      return !equal;
    case Test::less:
      return alike && value < bound;
    case Test::at_most:
      return alike && value <= bound;
    case Test::greater:
      return alike && value > bound;
    case Test::at_least:
      return alike && value >= bound;
    case Test::starts_with:
      break;
  }
  const bool digits = number && where.value.find_first_of("-.") == std::string::npos && where.value != "0";
  return (is_text || (digits && alike)) && spelt(value).starts_with(where.value);
}

// The least value that meets the conditions on its field. With none, a record comes first.
std::pair<int, Scalar> rank_of(std::vector<Scalar> values, const Scan& scan) {
  std::pair<int, Scalar> rank;
  if (values.empty()) return rank;
  std::vector<Where> own = scan.selection.where;
  std::erase_if(own, [&](const Where& where) { return where.field != scan.order_by; });
  if (const auto equality = std::ranges::find(own, Test::equal, &Where::test); equality != own.end())
    own = {*equality};
  std::erase_if(values, [&](const Scalar& value) {
    return !std::ranges::all_of(own, [&](const Where& where) { return meets(value, where); });
  });
  rank.first = values.empty() ? 1 : 2;
  if (!values.empty()) rank.second = *std::ranges::min_element(values);
  return rank;
}

}  // namespace

std::string spelt(const Scalar& scalar) {
  if (const auto* number = std::get_if<int64_t>(&scalar))
    return fmt::format("{}", static_cast<double>(*number) / 100);
  if (const auto* truth = std::get_if<bool>(&scalar)) return *truth ? "true" : "false";
  return scalar.index() == 0 ? "null" : std::get<std::string>(scalar);
}

Scalar Model::random_scalar() {
  static const std::vector<Scalar> kScalars{std::monostate(),
                                            true,
                                            false,
                                            -120'000,
                                            -1250,
                                            -100,
                                            -5,
                                            0,
                                            5,
                                            100,
                                            150,
                                            1200,
                                            1990,
                                            12'000,
                                            12'345'600,
                                            std::string(),
                                            std::string("1"),
                                            std::string("12"),
                                            std::string("007"),
                                            std::string("true"),
                                            std::string("x"),
                                            std::string("xy"),
                                            std::string("y"),
                                            std::string(600, 'x') + 'a',
                                            std::string(600, 'x') + 'b'};
  return random_.pick(kScalars);
}

Request Model::random_write() {
  const Key key{fmt::format("key-{}", random_.below(12)), static_cast<int64_t>(random_.below(20)) - 5};
  Request request{.action = Delete{key.first}, .sort = std::to_string(key.second)};
  rows_.erase(key);
  if (random_.chance(0.15)) return request;

  Row& row = rows_[key];
  std::vector<std::string> members;
  for (const std::string field : kFields) {
    if (random_.chance(0.15)) continue;
    std::vector<std::string> elements(random_.chance(0.2) ? random_.below(4) : 1);
    for (std::string& element : elements) element = json_of(row.fields[field].emplace_back(random_scalar()));
    const std::string value =
        elements.size() == 1 ? elements[0] : fmt::format("[{}]", fmt::join(elements, ", "));
    members.push_back(field == "in.c" ? fmt::format(R"("in": {{"c": {}}})", value)
                                      : fmt::format(R"("{}": {})", field, value));
  }
  row.text = fmt::format("{{{}}}", fmt::join(members, ", "));
  if (random_.chance(0.05)) row = {row.text + " and no more JSON"};
  request.action = Put{key.first, row.text};
  return request;
}

Selection Model::random_selection() {
  Selection selection;
  if (random_.chance(0.3)) {
    selection.key = fmt::format("key-{}", random_.below(13));
    if (random_.chance(0.5)) selection.from = std::to_string(static_cast<int>(random_.below(12)) - 6);
    if (random_.chance(0.5)) selection.to = std::to_string(random_.below(18));
  } else if (random_.chance(0.2)) {
    selection = {.from = "key-10", .to = "key-7", .prefix = random_.chance(0.5) ? "key-1" : ""};
  }
  for (uint64_t count = random_.below(5) / 2 + random_.below(2); count > 0; --count) {
    selection.where.push_back({random_.pick(kFields),
                               random_.chance(0.25) ? Test::equal : static_cast<Test>(random_.below(7)),
                               spelt(random_scalar()), random_.chance(0.1)});
  }
  return selection;
}

Scan Model::random_scan() {
  return {.selection = random_selection(),
          .limit = static_cast<uint32_t>(random_.chance(0.5) ? 0 : 1 + random_.below(40)),
          .reverse = random_.chance(0.4),
          .order_by = random_.chance(0.5) ? random_.pick(kFields) : ""};
}

Aggregate Model::random_aggregate() {
  Aggregate aggregate{random_selection(), random_.chance(0.6) ? random_.pick(kFields) : ""};
  if (random_.chance(0.8)) aggregate.fields = {random_.pick(kFields)};
  return aggregate;
}

std::vector<std::pair<Model::Key, Model::Row>> Model::select(const Selection& selection) const {
  const auto& [partition, from, to, prefix, conditions] = selection;
  std::vector<std::pair<Key, Row>> selected;
  for (auto [key, row] : rows_) {
    const bool within = partition ? key.first == partition && (!from || key.second >= std::stoi(*from)) &&
                                        (!to || key.second < std::stoi(*to))
                                  : key.first >= from.value_or("") && (!to || key.first < to) &&
                                        key.first.starts_with(prefix);
    const auto holds = [&fields = row.fields](const Where& where) {
      return std::ranges::any_of(fields[where.field],
                                 [&](const Scalar& value) { return meets(value, where); });
    };
    if (within && std::ranges::all_of(conditions, holds)) selected.emplace_back(key, row);
  }
  expected_records += selected.size();
  return selected;
}

std::string Model::fault_in(const Scan& scan, const std::vector<Entry>& entries) const {
  const auto selected = select(scan.selection);
  std::map<Key, Row> expected(selected.begin(), selected.end());
  std::vector<std::pair<int, Scalar>> ranks;
  for (const Entry& entry : entries) {
    auto row = expected.extract({entry.key, std::stoi(spelling(entry.sort))});
    if (!row || row.mapped().text != entry.value)
      return fmt::format("{} {} does not belong, or comes twice", entry.key, entry.value);
    if (!scan.order_by.empty()) ranks.push_back(rank_of(row.mapped().fields[scan.order_by], scan));
    if (scan.order_by.empty() && scan.selection.key) ranks.emplace_back(0, row.key().second);
    if (scan.order_by.empty() && !scan.selection.key && scan.selection.where.empty() &&
        partitioning_ == Partitioning::range)
      ranks.emplace_back(0, fmt::format("{} {:03}", entry.key, row.key().second + 5));
  }
  if (!expected.empty()) return expected.begin()->second.text + " is missing";
  if (scan.reverse) std::ranges::reverse(ranks);
  return std::ranges::is_sorted(ranks) ? "" : "the order is wrong";
}

std::string Model::fault_in(const Aggregate& aggregate, const Totals& totals) const {
  std::map<Scalar, std::pair<size_t, std::vector<Scalar>>> groups;
  for (auto [key, row] : select(aggregate.selection)) {
    const std::vector<Scalar>& own = row.fields[aggregate.group_by];
    for (const Scalar& group : own.empty() ? std::set{Scalar()} : std::set(own.begin(), own.end())) {
      ++groups[group].first;
      for (const std::string& field : aggregate.fields)
        std::ranges::copy(row.fields[field], std::back_inserter(groups[group].second));
    }
  }
  std::string expected;
  for (auto& [group, members] : groups) {
    auto& [count, values] = members;
    std::erase(values, Scalar());
    std::optional<int64_t> sum;
    for (const Scalar& value : values) {
      if (const auto* number = std::get_if<int64_t>(&value)) sum = sum.value_or(0) + *number;
    }
    expected += fmt::format("{}: {}", spelt(group), count);
    if (!values.empty())
      expected += fmt::format(" {} {} {}", sum ? spelt(*sum) : "null", spelt(std::ranges::min(values)),
                              spelt(std::ranges::max(values)));
    expected += '\n';
  }
  std::string found;
  for (const auto& [term, group] : totals.groups) {
    found += fmt::format("{}: {}", spelling(term), group.count);
    for (const Measure& measure : group.measures) {
      if (!measure.least.empty())
        found +=
            fmt::format(" {} {} {}", measure.sum_json(), spelling(measure.least), spelling(measure.greatest));
    }
    found += '\n';
  }
  return found == expected ? "" : fmt::format("expected\n{}found\n{}", expected, found);
}

}  // namespace gyre::sim
