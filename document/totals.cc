#include "document/totals.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include <fmt/core.h>

namespace gyre {
namespace {

constexpr int kExactDecimals = 9;
constexpr int kExactWholeDigits = 20;

long double approximate(const Sum& sum) { return static_cast<long double>(sum.billionths) / 1e9L + sum.rest; }

std::string double_json(long double number) {
  const auto rounded = static_cast<double>(number);
  return std::isfinite(rounded) ? fmt::format("{}", rounded) : "null";
}

void widen(Measure& measure, const Term& term) {
  if (measure.least.empty() || term < measure.least) measure.least = term;
  if (term > measure.greatest) measure.greatest = term;
}

}  // namespace

void Sum::add(std::string_view number_term) {
  const Decimal number = decimal_of(number_term);
  const int zeros = number.exponent + kExactDecimals - static_cast<int>(number.digits.size());
  if (zeros < 0 || number.exponent > kExactWholeDigits) {
    rest += std::strtod(spelling(number_term).c_str(), nullptr);
    return;
  }
  absl::int128 scaled = 0;
  for (const char digit : number.digits) scaled = scaled * 10 + (digit - '0');
  for (int zero = 0; zero < zeros; ++zero) scaled *= 10;
  add({number.negative ? -scaled : scaled});
}

void Sum::add(const Sum& other) {
  billionths += other.billionths;
  rest += other.rest;
  if (const absl::int128 most = absl::Int128Max() / 2; billionths > most || billionths < -most)
    *this = {0, static_cast<double>(approximate(*this))};
}

void Measure::add(const std::vector<Term>& values) {
  records += values.empty() ? 0 : 1;
  for (const Term& value : values) {
    if (tag_of(value) != Tag::null) widen(*this, value);
    if (!is_number(tag_of(value))) continue;
    ++numbers;
    sum.add(value);
  }
}

void Measure::add(const Measure& other) {
  records += other.records;
  numbers += other.numbers;
  sum.add(other.sum);
  if (other.least.empty()) return;
  widen(*this, other.least);
  widen(*this, other.greatest);
}

std::string Measure::sum_json() const {
  if (numbers == 0) return "null";
  if (sum.rest != 0) return double_json(approximate(sum));
  std::ostringstream scaled;
  scaled << sum.billionths << "e-" << kExactDecimals;
  return spelling(number_term(scaled.str()).value());
}

std::string Measure::average_json() const {
  return numbers == 0 ? "null" : double_json(approximate(sum) / static_cast<long double>(numbers));
}

void Group::add(const Group& other) {
  count += other.count;
  measures.resize(std::max(measures.size(), other.measures.size()));
  for (size_t index = 0; const Measure& measure : other.measures) measures[index++].add(measure);
}

void Totals::add(const Totals& other) {
  not_json += other.not_json;
  for (const auto& [term, group] : other.groups) groups[term].add(group);
}

size_t Totals::bytes() const {
  size_t total = 0;
  for (const auto& [term, group] : groups) {
    total += sizeof(Term) + term.size() + sizeof group;
    for (const Measure& measure : group.measures)
      total += sizeof measure + measure.least.size() + measure.greatest.size();
  }
  return total;
}

}  // namespace gyre
