#include "document/where.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <boost/algorithm/string/trim.hpp>

#include "base/text.h"

namespace gyre {
namespace {

using Test = Where::Test;

// Each comes before any that it starts with.
constexpr std::array<std::pair<std::string_view, Test>, 8> kSigns{{{"==", Test::equal},
                                                                   {"!=", Test::unequal},
                                                                   {"<=", Test::at_most},
                                                                   {">=", Test::at_least},
                                                                   {"^=", Test::starts_with},
                                                                   {"=", Test::equal},
                                                                   {"<", Test::less},
                                                                   {">", Test::greater}}};
constexpr size_t kMostDigitsMatched = 40;

KeyRange tags(Tag first, Tag last) { return {term_of(first), prefix_end(term_of(last))}; }

TermRanges complement(const TermRanges& ranges) {
  TermRanges rest{tags(Tag::null, Tag::text)};
  for (const KeyRange& range : ranges) {
    std::string end = std::exchange(rest.back().end, range.begin);
    rest.push_back({range.end, std::move(end)});
  }
  return rest;
}

// The numbers whose whole part starts with 94 are those from 94 up to 95, from 940 up to 950, and so on.
TermRanges numbers_starting_with(std::string digits) {
  TermRanges ranges;
  if (digits.empty() || digits.front() == '0' || digits.find_first_not_of("0123456789") != std::string::npos)
    return ranges;
  const size_t last = digits.find_last_not_of('9');
  std::string next =
      last == std::string::npos ? "1" : digits.substr(0, last) + static_cast<char>(digits[last] + 1);
  next.resize(digits.size() + (last == std::string::npos ? 1 : 0), '0');
  for (; digits.size() <= kMostDigitsMatched; digits += '0', next += '0')
    ranges.push_back({number_term(digits).value(), number_term(next).value()});
  return ranges;
}

}  // namespace

TermRanges Where::ranges() const {
  TermRanges found;
  if (test == Test::starts_with) {
    if (!only_text) found = numbers_starting_with(value);
    found.push_back(starting_with(text_term_prefix(value)));
    return found;
  }
  if (test == Test::equal || test == Test::unequal) {
    if (const auto literal = only_text ? std::nullopt : literal_term(value))
      found.push_back(starting_with(*literal));
    found.push_back(starting_with(text_term(value)));
    return test == Test::equal ? found : complement(found);
  }
  const std::optional<Term> number = only_text ? std::nullopt : number_term(value);
  const KeyRange same = starting_with(number.value_or(text_term(value)));
  KeyRange range = number ? tags(Tag::negative, Tag::positive) : tags(Tag::text, Tag::text);
  (test == Test::less || test == Test::at_most ? range.end : range.begin) =
      test == Test::less || test == Test::at_least ? same.begin : same.end;
  return {range};
}

Where parse_where(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const auto* sign = std::ranges::find_if(
        kSigns, [&](const auto& each) { return text.substr(at).starts_with(each.first); });
    if (sign == kSigns.end()) continue;
    Where where{boost::trim_copy(std::string(text.substr(0, at))), sign->second,
                boost::trim_copy(std::string(text.substr(at + sign->first.size())))};
    if (where.field.empty() || text.substr(at).starts_with("<>") || text.substr(at).starts_with("=<") ||
        text.substr(at).starts_with("=>"))
      break;
    where.only_text = where.value.size() >= 2 && where.value.front() == where.value.back() &&
                      (where.value.front() == '"' || where.value.front() == '\'');
    if (where.only_text) where.value = where.value.substr(1, where.value.size() - 2);
    return where;
  }
  throw std::invalid_argument(fmt::format(
      "'{}' is not a condition, which is a field, one of = != < <= > >= ^=, and a value, as in 'price<5000'",
      printable(text)));
}

TermRanges intersection(const TermRanges& a, const TermRanges& b) {
  TermRanges both;
  for (const KeyRange& one : a) {
    for (const KeyRange& other : b) {
      if (KeyRange shared = intersection(one, other); !shared.empty()) both.push_back(std::move(shared));
    }
  }
  return both;
}

bool covers(const TermRanges& ranges, std::string_view term) {
  return std::ranges::any_of(ranges, [&](const KeyRange& range) { return range.contains(term); });
}

}  // namespace gyre
