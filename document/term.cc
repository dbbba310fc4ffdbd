#include "document/term.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/escape.h"

namespace gyre {
namespace {

constexpr int kExponentBias = 0x8000;
constexpr size_t kDigitsOffset = 3;
constexpr int kMostZerosSpelt = 40;

struct Written {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<int> exponent;
};

bool skip(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<Written> read_number(std::string_view text) {
  Written number;
  number.negative = skip(text, '-');
  number.whole = take_digits(text);
  if (number.whole.empty() || (number.whole.size() > 1 && number.whole.front() == '0')) return std::nullopt;
  if (skip(text, '.')) {
    number.fraction = take_digits(text);
    if (number.fraction.empty()) return std::nullopt;
  }
  if (skip(text, 'e') || skip(text, 'E')) {
    const bool down = !skip(text, '+') && skip(text, '-');
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    int size = 0;
    for (const char digit : digits) size = std::min(10 * size + digit - '0', 100'000'000);
    number.exponent = down ? -size : size;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

uint8_t inversion_of(std::string_view term) { return tag_of(term) == Tag::negative ? 0xff : 0; }

std::string number_spelling(const Decimal& number) {
  const auto& [negative, digits, exponent] = number;
  const char* sign = negative ? "-" : "";
  const int zeros = exponent - static_cast<int>(digits.size());
  if (exponent < -kMostZerosSpelt || zeros > kMostZerosSpelt)
    return fmt::format("{}0.{}e{}", sign, digits, exponent);
  if (zeros >= 0) return sign + digits + std::string(static_cast<size_t>(zeros), '0');
  if (exponent <= 0)
    return fmt::format("{}0.{}{}", sign, std::string(static_cast<size_t>(-exponent), '0'), digits);
  return sign + std::string(digits).insert(static_cast<size_t>(exponent), ".");
}

}  // namespace

std::string text_term_prefix(std::string_view prefix) {
  Term term = term_of(Tag::text);
  append_escaped(term, prefix);
  return term;
}

Term text_term(std::string_view text) {
  Term term = text_term_prefix(text);
  term.append(kEndOfEscaped);
  return term;
}

std::optional<Term> number_term(std::string_view number) {
  const std::optional<Written> written = read_number(number);
  if (!written) return std::nullopt;
  const auto& [negative, whole, fraction, power] = *written;
  const auto digit = [&](size_t at) {
    return (at < written->whole.size() ? written->whole[at] : written->fraction[at - written->whole.size()]) -
           '0';
  };
  size_t first = 0;
  size_t end = whole.size() + fraction.size();
  while (first < end && digit(first) == 0) ++first;
  while (first < end && digit(end - 1) == 0) --end;
  if (first == end) return term_of(Tag::zero);
  const int exponent = static_cast<int>(whole.size()) - static_cast<int>(first) + power.value_or(0);
  if (std::abs(exponent) >= kExponentBias) return std::nullopt;

  Term term = term_of(negative ? Tag::negative : Tag::positive);
  const int inversion = inversion_of(term);
  append_big(term, static_cast<uint16_t>((exponent + kExponentBias) ^ inversion * 0x101));
  const auto nibble = [&](size_t at) { return at < end ? digit(at) + 1 : 0; };
  for (size_t at = first; at <= end; at += 2)
    term.push_back(static_cast<char>((nibble(at) << 4 | nibble(at + 1)) ^ inversion));
  return term;
}

bool is_plain_number(std::string_view text) {
  const std::optional<Written> number = read_number(text);
  return number && !number->exponent;
}

std::optional<Term> literal_term(std::string_view text) {
  if (text == "true") return term_of(Tag::yes);
  if (text == "false") return term_of(Tag::no);
  if (text == "null") return term_of(Tag::null);
  return is_plain_number(text) ? number_term(text) : std::nullopt;
}

size_t term_size(std::string_view bytes) {
  if (bytes.empty() || tag_of(bytes) < Tag::lacking || tag_of(bytes) > Tag::text) return 0;
  if (tag_of(bytes) == Tag::text) {
    const size_t end = bytes.find(kEndOfEscaped);
    return end == std::string_view::npos ? 0 : end + kEndOfEscaped.size();
  }
  if (tag_of(bytes) != Tag::negative && tag_of(bytes) != Tag::positive) return 1;
  for (size_t at = kDigitsOffset; at < bytes.size(); ++at) {
    if (((bytes[at] ^ inversion_of(bytes)) & 0xf) == 0) return at + 1;
  }
  return 0;
}

Decimal decimal_of(std::string_view term) {
  Decimal number{tag_of(term) == Tag::negative};
  if (tag_of(term) == Tag::zero) return number;
  const int inversion = inversion_of(term);
  number.exponent = (load_big<uint16_t>(&term[1]) ^ inversion * 0x101) - kExponentBias;
  for (const char byte : term.substr(kDigitsOffset)) {
    const int pair = static_cast<uint8_t>(byte) ^ inversion;
    for (const int nibble : {pair >> 4, pair & 0xf}) {
      if (nibble != 0) number.digits.push_back(static_cast<char>('0' + nibble - 1));
    }
  }
  return number;
}

std::string spelling(std::string_view term) {
  switch (tag_of(term)) {
    case Tag::no:
      return "false";
    case Tag::yes:
      return "true";
    case Tag::zero:
      return "0";
    case Tag::negative:
    case Tag::positive:
      return number_spelling(decimal_of(term));
    case Tag::text:
      break;
    default:
      return "null";
  }
  return unescaped(term.substr(1));
}

}  // namespace gyre
