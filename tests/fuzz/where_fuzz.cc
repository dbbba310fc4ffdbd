// A condition on one line, and a text to try it on. Its ranges agree with a plain comparison.

#include <stdexcept>

#include "base/assert.h"
#include "document/where.h"
#include "tests/fuzz/input.h"

namespace gyre::fuzz {
namespace {

bool holds_plainly(const Where& where, std::string_view text) {
  const bool compares_texts = where.only_text || !number_term(where.value);
  switch (where.test) {
    case Where::Test::equal:
      return text == where.value;
    case Where::Test::unequal:
      return text != where.value;
    case Where::Test::less:
      return compares_texts && text < where.value;
    case Where::Test::at_most:
      return compares_texts && text <= where.value;
    case Where::Test::greater:
      return compares_texts && text > where.value;
    case Where::Test::at_least:
      return compares_texts && text >= where.value;
    case Where::Test::starts_with:
      break;
  }
  return text.starts_with(where.value);
}

void check_where(const Where& where, std::string_view text) {
  GYRE_ASSERT(!where.field.empty());
  const TermRanges ranges = where.ranges();
  for (size_t at = 1; at < ranges.size(); ++at) GYRE_ASSERT(ranges[at - 1].end <= ranges[at].begin);
  GYRE_ASSERT(covers(ranges, text_term(text)) == holds_plainly(where, text));
  GYRE_ASSERT(!covers(ranges, term_of(Tag::lacking)));
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto [condition, text] = gyre::fuzz::split_line(gyre::fuzz::text_of(data, size));
  try {
    gyre::fuzz::check_where(gyre::parse_where(condition), text);
  } catch (const std::invalid_argument& error) {
    GYRE_ASSERT(gyre::fuzz::is_plain_line(error.what()));
  }
  return 0;
}
