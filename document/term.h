// A term is a JSON scalar, spelt so that terms sort as their values do and none is the start of another.
// Sort keys, index entries, conditions, orders and groups are all made of terms.
//
//     number   tag | exponent (2) | digits, two to a byte | 0     every bit inverted if it is negative
//     text     tag | bytes, with 00 as 00 ff | 00 01
//
// Numbers are decimal and exact, so 19.90 is 19.9, and no two 64-bit integers are one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gyre {

using Term = std::string;

// A term's first byte. The first three stand for no value: they say something of a whole field.
enum class Tag : uint8_t {
  lacking = 1,
  crowded,  // It has too many values to index.
  several,  // It has more than one.
  null,
  no,
  yes,
  negative,
  zero,
  positive,
  text,
};

inline Term term_of(Tag tag) { return {static_cast<char>(tag)}; }
inline Tag tag_of(std::string_view term) { return static_cast<Tag>(term.front()); }
inline bool is_number(Tag tag) { return tag >= Tag::negative && tag <= Tag::positive; }

Term text_term(std::string_view text);
// What the terms of all texts with this prefix start with.
std::string text_term_prefix(std::string_view prefix);
// Nothing, unless it is a number as JSON writes them, with an exponent of no more than about 32,000.
std::optional<Term> number_term(std::string_view number);

// A number as JSON writes them, but with no exponent. So not 007, 12E3, +1 or .5, which are often codes.
bool is_plain_number(std::string_view text);
// The number, true, false or null that a user may mean by this text, besides the text itself.
std::optional<Term> literal_term(std::string_view text);

// The size of the term at the start of `bytes`, or zero if there is none.
size_t term_size(std::string_view bytes);
// A text's bytes, and any other term as JSON. A field that is lacking is null.
std::string spelling(std::string_view term);

// A number's term, taken apart: 0.DIGITS times ten to the exponent, with no zero at either end of the digits.
struct Decimal {
  bool negative = false;
  std::string digits;
  int exponent = 0;
};
Decimal decimal_of(std::string_view term);

}  // namespace gyre
