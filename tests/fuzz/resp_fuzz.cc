// Whatever a Redis client sends, it gets well-formed replies, and the same ones however its bytes are cut.
#include <charconv>

#include "base/assert.h"
#include "tests/fuzz/input.h"
#include "tests/redis/transcript.h"

namespace gyre::fuzz::resp {

void take_reply(std::string_view& said) {
  const size_t end = said.find("\r\n");
  GYRE_ASSERT(end != std::string_view::npos && end > 0);
  const std::string_view line = said.substr(0, end);
  said.remove_prefix(end + 2);
  GYRE_ASSERT(is_plain_line(line));
  if (line == "_" || line == "$-1" || line[0] == '+' || line[0] == '-') return;

  int64_t number = 0;
  GYRE_ASSERT(std::from_chars(line.begin() + 1, line.end(), number).ptr == line.end());
  if (line[0] == '$' || line[0] == '=') {
    GYRE_ASSERT(said.substr(static_cast<size_t>(number)).starts_with("\r\n"));
    said.remove_prefix(static_cast<size_t>(number) + 2);
  } else if (line[0] != ':') {
    GYRE_ASSERT(line[0] == '*' || line[0] == '~' || line[0] == '%');
    for (int64_t item = 0; item < (line[0] == '%' ? 2 * number : number); ++item) take_reply(said);
  }
}

void check(std::string_view text) {
  const std::string whole = test::Transcript().of(text);
  for (std::string_view said = whole; !said.empty() && said != "[bye]";) take_reply(said);

  GYRE_ASSERT(test::Transcript().of(text, 1) == whole);
  const size_t cut = std::hash<std::string_view>()(text) % (text.size() + 1);
  test::Transcript in_two;
  const std::string first = in_two.of(text.substr(0, cut));
  GYRE_ASSERT(first + in_two.of(text.substr(cut)) == whole);
}

}  // namespace gyre::fuzz::resp

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gyre::fuzz::resp::check(gyre::fuzz::text_of(data, size));
  return 0;
}
