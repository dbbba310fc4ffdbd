#include "base/text.h"

#include <stdexcept>
#include <vector>

#include <doctest/doctest.h>

namespace gyre {
namespace {

using namespace std::string_literals;

TEST_CASE("printable text keeps letters of any script, and escapes what a terminal would obey") {
  CHECK(printable("café 東京") == "café 東京");
  CHECK(printable("a\nb\0\x1b[2J"s) == R"(a\nb\x00\x1b[2J)");
}

TEST_CASE("printable text escapes bytes that are not UTF-8, and keeps what follows them") {
  CHECK(printable("\xff") == R"(\xff)");
  CHECK(printable("caf\xc3") == R"(caf\xc3)");
  CHECK(printable("\xe9 to z") == R"(\xe9 to z)");
  CHECK(printable("\x80xyz") == R"(\x80xyz)");
  CHECK(printable("\xf0\x9f") == R"(\xf0\x9f)");
}

TEST_CASE("a list reads as in a sentence") {
  const std::vector<std::string> items{"a", "b", "c"};
  CHECK(listed({}).empty());
  CHECK(listed(std::span(items).first(1)) == "a");
  CHECK(listed(std::span(items).first(2)) == "a and b");
  CHECK(listed(items) == "a, b and c");
}

TEST_CASE("a duration is a number and a unit") {
  CHECK(parse_duration("250ms") == 250ms);
  CHECK(parse_duration("1.5m") == 90s);
  CHECK(parse_duration("2 H") == 2h);
  CHECK(parse_duration("7d") == 168h);
  for (const std::string_view bad :
       {"", "30", "s", "-1s", "1e3s", "nans", "infs", "1w", "1s ", "99999999999d"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_duration(bad), std::invalid_argument);
  }
}

TEST_CASE("a duration is written in the largest exact unit, and reads back") {
  const std::vector<std::pair<Duration, std::string>> cases{
      {0s, "0s"}, {1us, "0.001ms"}, {1500ms, "1500ms"}, {90s, "90s"}, {120s, "2m"}, {48h, "2d"}};
  for (const auto& [duration, text] : cases) {
    CHECK(format_duration(duration) == text);
    CHECK(parse_duration(text) == duration);
  }
}

TEST_CASE("a size is a number and a decimal or binary unit") {
  CHECK(parse_bytes("512B") == 512);
  CHECK(parse_bytes("1.5mb") == 1'500'000);
  CHECK(parse_bytes("2 GiB") == 2'147'483'648);
  for (const std::string_view bad : {"", "512", "KB", "-1KB", "1XB", "99999999999GB"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_bytes(bad), std::invalid_argument);
  }
}

TEST_CASE("a size is written to three digits, also where rounding carries") {
  CHECK(format_bytes(0) == "0 B");
  CHECK(format_bytes(999) == "999 B");
  CHECK(format_bytes(1000) == "1.00 KB");
  CHECK(format_bytes(9'999) == "10.0 KB");
  CHECK(format_bytes(99'999) == "100 KB");
  CHECK(format_bytes(999'999) == "1.00 MB");
  CHECK(format_bytes(1'500'000'000) == "1.50 GB");
}

TEST_CASE("a share reads as none or all only if it is") {
  CHECK(format_share(0) == "0%");
  CHECK(format_share(1e-9) == "0.1%");
  CHECK(format_share(0.25) == "25.0%");
  CHECK(format_share(1 - 1e-9) == "99.9%");
  CHECK(format_share(1) == "100%");
}

}  // namespace
}  // namespace gyre
