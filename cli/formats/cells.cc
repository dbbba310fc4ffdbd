#include "cli/formats/cells.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <locale>

#include <boost/algorithm/string/predicate.hpp>
#include <kj/encoding.h>

#include "document/term.h"

namespace gyre::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kMostUnitBytes = 5;
// With the two no-break spaces.
constexpr auto kGroupMarks = std::to_array<std::string_view>({",", ".", " ", "'", "\u00a0", "\u202f"});
// Of formulas, with their full-width forms, and of amounts.
constexpr auto kComputedStarts = std::to_array<std::string_view>(
    {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20", "(", "$", "€", "£", "¥"});
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view without_leading(std::string_view text, std::string_view any_of) {
  return text.substr(std::min(text.find_first_not_of(any_of), text.size()));
}

// Like 1/2, .5, MARCH1 or Sep-2.
bool starts_with_number_or_date(std::string_view text) {
  const size_t digit = text.find_first_of(kDigits);
  if (digit == text.npos) return false;
  const std::string_view word = text.substr(0, text.substr(0, digit).find_last_not_of(" -/.,") + 1);
  return word.empty() || (word.size() >= 3 && std::ranges::any_of(kMonths, [&](auto month) {
                            return boost::istarts_with(month, word);
                          }));
}

}  // namespace

std::optional<std::string> read_decimal(std::string_view cell, DecimalMark mark) {
  std::string number = cell.starts_with('-') ? "-" : "";
  cell.remove_prefix(number.size());
  const std::string_view first = take_digits(cell);
  number += first;
  const auto* group = std::ranges::find_if(kGroupMarks, [&](auto each) { return cell.starts_with(each); });
  if (group != kGroupMarks.end() && group->front() != static_cast<char>(mark)) {
    if (first.empty() || first.size() > 3 || first.front() == '0') return std::nullopt;
    while (cell.starts_with(*group)) {
      cell.remove_prefix(group->size());
      const std::string_view thousands = take_digits(cell);
      if (thousands.size() != 3) return std::nullopt;
      number += thousands;
    }
  }
  if (cell.starts_with(static_cast<char>(mark))) {
    cell.remove_prefix(1);
    number.append(1, '.').append(take_digits(cell));
  }
  return cell.empty() && is_plain_number(number) ? std::optional(number) : std::nullopt;
}

bool depends_on_decimal_mark(std::string_view cell) {
  return cell.find(',') != std::string_view::npos &&
         (read_decimal(cell, DecimalMark::point) || read_decimal(cell, DecimalMark::comma));
}

bool looks_like_quantity(std::string_view cell) {
  const std::string_view before = cell.substr(0, cell.find_first_of(kDigits));
  cell.remove_prefix(before.size());
  double number = 0;
  const std::string_view rest(std::from_chars(cell.begin(), cell.end(), number).ptr, cell.end());
  const std::string_view after = without_leading(rest, rest.starts_with(',') ? "0123456789,." : "");
  const auto is_unit = [](std::string_view text) {
    return text.size() <= kMostUnitBytes && text.find_first_of(kDigits) == std::string_view::npos;
  };
  const bool code = !before.empty()
                        ? std::isalpha(static_cast<uint8_t>(before[0])) != 0
                        : after.empty() && cell.find_first_not_of(kDigits) == std::string_view::npos;
  return !cell.empty() && is_unit(before) && is_unit(after) && !code;
}

bool needs_apostrophe(std::string_view text) {
  text = without_leading(text, "'");
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text = without_leading(text, " \t\r\n");
  const std::string_view word = text.substr(0, text.find_last_not_of(' ') + 1);
  return starts_with_number_or_date(text) || boost::iequals(word, "true") || boost::iequals(word, "false") ||
         std::ranges::any_of(kComputedStarts, [&](auto start) { return text.starts_with(start); });
}

std::string lower_case(std::string_view text) {
  static const std::locale unicode("C.UTF-8");
  auto letters = kj::encodeWideString(kj::arrayPtr(text.data(), text.size()));
  for (wchar_t& letter : letters) letter = std::tolower(letter, unicode);
  const kj::String lower = kj::decodeWideString(letters);
  return {lower.begin(), lower.end()};
}

}  // namespace gyre::cli
