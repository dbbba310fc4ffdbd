#include "base/address.h"

#include <stdexcept>

#include <doctest/doctest.h>

namespace gyre {
namespace {

TEST_CASE("an address is spelt as it was read") {
  for (const std::string_view text :
       {"10.0.0.1:1", "db-1.example.org:65535", "[::1]:7000", "[fe80::1%eth0]:7000"}) {
    CHECK(parse_address(text).address() == text);
  }
}

TEST_CASE("an IPv6 host loses its brackets") {
  const HostAndPort parsed = parse_address("[::1]:7000");
  CHECK(parsed.host == "::1");
  CHECK(parsed.port == 7000);
}

TEST_CASE("a bare port is on loopback") { CHECK(parse_address("7000").address() == "127.0.0.1:7000"); }

TEST_CASE("what is not an address is refused") {
  for (const std::string_view bad :
       {"", "host", "host:", ":7000", "host:0", "host:65536", "host:-1", "host:70x", "::1:7000", "[::1]",
        "[]:7000", "[:7000", "a b:7000", "http://host:7000"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_address(bad), std::invalid_argument);
  }
  CHECK_THROWS_AS(parse_address(std::string(254, 'h') + ":7000"), std::invalid_argument);
}

TEST_CASE("a refusal quotes the text without its control characters") {
  CHECK_THROWS_WITH(parse_address("a\nb"), doctest::Contains(R"('a\nb' is not an address)"));
}

}  // namespace
}  // namespace gyre
