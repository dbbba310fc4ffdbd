// Two lines, each taken as a text and as a number. Terms keep their values, and sort as those do.

#include <compare>
#include <cstdlib>
#include <string>

#include "base/assert.h"
#include "document/term.h"
#include "tests/fuzz/input.h"

namespace gyre::fuzz {
namespace {

void check_stands_alone(const Term& term, std::string_view followed_by) {
  GYRE_ASSERT(term_size(term + std::string(followed_by)) == term.size());
  GYRE_ASSERT(term_size(std::string_view(term).substr(0, term.size() - 1)) == 0);
}

long double approximate(std::string_view number) {
  return std::strtold(std::string(number).c_str(), nullptr);
}

void check_terms(std::string_view a, std::string_view b) {
  GYRE_ASSERT(spelling(text_term(a)) == a);
  GYRE_ASSERT((text_term(a) <=> text_term(b)) == (a <=> b));
  GYRE_ASSERT(text_term(a).starts_with(text_term_prefix(b)) == a.starts_with(b));
  check_stands_alone(text_term(a), b);

  const std::optional<Term> first = number_term(a);
  if (!first) return;
  check_stands_alone(*first, b);
  GYRE_ASSERT(number_term(spelling(*first)) == first);
  GYRE_ASSERT(approximate(spelling(*first)) == approximate(a));

  // Rounding can make two numbers one, but cannot swap them.
  const std::optional<Term> second = number_term(b);
  if (second && approximate(a) != approximate(b))
    GYRE_ASSERT((*first < *second) == (approximate(a) < approximate(b)));
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto [a, b] = gyre::fuzz::split_line(gyre::fuzz::text_of(data, size));
  gyre::fuzz::check_terms(a, b);
  gyre::fuzz::check_terms(b, a);
  return 0;
}
