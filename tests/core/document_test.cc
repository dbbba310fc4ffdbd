#include "document/document.h"

#include <algorithm>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "document/totals.h"
#include "document/where.h"

namespace gyre {
namespace {

std::string field_of(const std::string& value, const std::string& field) {
  Document document;
  const size_t number = document.watch(field);
  if (!document.read(value)) return "not JSON";
  std::vector<std::string> spelt;
  for (const Term& term : document[number]) spelt.push_back(spelling(term));
  return fmt::format("{}", fmt::join(spelt, " "));
}

bool holds_for(const std::string& condition, const std::string& scalar) {
  Document document;
  document.watch("v");
  REQUIRE(document.read("{\"v\":" + scalar + "}"));
  return covers(parse_where(condition).ranges(), document[0].at(0));
}

Measure measure_of(const std::vector<std::string>& numbers) {
  Measure measure;
  for (const std::string& number : numbers) measure.add({number_term(number).value()});
  return measure;
}

TEST_CASE("numbers order as numbers, across sign and size, and are spelt back exactly") {
  std::vector<Term> terms;
  for (const char* number : {"-0.1e300",
                             "-18446744073709551617",
                             "-18446744073709551616",
                             "-10",
                             "-9.99",
                             "-9.9",
                             "-1",
                             "-0.001",
                             "0",
                             "0.1e-300",
                             "0.001",
                             "0.1",
                             "0.11",
                             "1",
                             "9.9",
                             "10",
                             "100",
                             "101",
                             "9223372036854775806",
                             "9223372036854775807",
                             "0.1e300"}) {
    const Term term = terms.emplace_back(number_term(number).value());
    CHECK(spelling(term) == number);
    CHECK(term_size(term + "more") == term.size());
  }
  CHECK(std::ranges::adjacent_find(terms, std::greater_equal()) == terms.end());
  CHECK(number_term("19.90") == number_term("1.99E1"));
  CHECK(number_term("-0.0") == number_term("0"));
  for (const char* other : {"", "007", "+1", ".5", "1.", "1e", "0x10", "1 ", "1e99999", "NaN"})
    CHECK_FALSE(number_term(other));
}

TEST_CASE("texts order by their bytes, whatever those are") {
  using namespace std::string_literals;
  std::vector<Term> terms;
  for (const std::string& text : {""s, "\0"s, "\0\0"s, "\0\1"s, "\1"s, "a"s, "a\0"s, "ab"s, "\xff"s}) {
    const Term term = terms.emplace_back(text_term(text));
    CHECK(spelling(term) == text);
    CHECK(term_size(term + term) == term.size());
  }
  CHECK(std::ranges::adjacent_find(terms, std::greater_equal()) == terms.end());
}

TEST_CASE("a path leads through objects, arrays and names with dots") {
  const std::string order = R"({"id": 19.90, "to": {"city": "K\u00f6ln"}, "No.": 1, "a.b": 2, "a": {"b": 3},
                                "lines": [{"price": 1}, {"price": [2, [3]]}, {"cost": 4}], "gift": null, "none": []})";
  CHECK(field_of(order, "id") == "19.9");
  CHECK(field_of(order, "to.city") == "Köln");
  CHECK(field_of(order, "No.") == "1");
  CHECK(field_of(order, "a.b") == "2 3");
  CHECK(field_of(order, "lines.price") == "1 2 3");
  CHECK(field_of(order, "lines.1.price") == "2 3");
  CHECK(field_of(order, "gift") == "null");
  for (const char* lacking : {"to", "none", "i", "id.x", "lines.3", "to.city."})
    CHECK(field_of(order, lacking).empty());
  CHECK(field_of("\xef\xbb\xbf{\"a\":1}\r\n", "a") == "1");
  CHECK(field_of("42", "a").empty());
}

TEST_CASE("a value that is malformed anywhere has no fields") {
  for (const char* value :
       {"", "text", R"({"a":1} x)", R"({"a":1}, {"a":2})", R"({"a":1,"b":tru})", R"({"a":1,"b":01})",
        R"({"a":1,"b":"\x"})", R"({"a":1,})", "{\"a\":1,\"b\":\"\xff\"}", R"({"a":1}] [1)"}) {
    CHECK_MESSAGE(field_of(value, "a") == "not JSON", std::string(value));
  }
  const auto nested = [](size_t depth) {
    return std::string(depth - 1, '[') + R"({"a":1})" + std::string(depth - 1, ']');
  };
  CHECK(field_of(nested(kMaxJsonDepth), "a") == "1");
  CHECK(field_of(nested(kMaxJsonDepth + 1), "a") == "not JSON");
  CHECK(field_of(nested(100'000), "a") == "not JSON");
}

TEST_CASE("a projection keeps the chosen fields as they were written") {
  const std::string order =
      R"({"price": 19.90, "id": 12345678901234567890123, "to": {"city": "a\"b", "zip": "007"}, "lines": [{"n": 1, "m": 2}, {"m": 3}]})";
  CHECK(project(order, std::vector<std::string>{"id", "price", "to.city", "lines.n"}) ==
        R"({"price":19.90,"id":12345678901234567890123,"to":{"city":"a\"b"},"lines":[{"n":1}]})");
  CHECK(project(order, std::vector<std::string>{"to"}) == R"({"to":{"city": "a\"b", "zip": "007"}})");
  CHECK(project(order, std::vector<std::string>{"missing"}) == "{}");
  CHECK(project("text", std::vector<std::string>{"a"}) == "{}");
}

TEST_CASE("a condition takes numbers and texts as people mean them") {
  CHECK((holds_for("v=12345", "12345") && holds_for("v=12345", R"("12345")") &&
         holds_for("v = 19.90", "19.9")));
  CHECK((holds_for(R"(v="12345")", R"("12345")") && !holds_for(R"(v="12345")", "12345")));
  CHECK((!holds_for("v=007", "7") && !holds_for("v=1E03", "1000") && holds_for("v=1E03", R"("1E03")")));
  CHECK((holds_for("v<5000", "999") && !holds_for("v<5000", R"("10 apples")") &&
         !holds_for("v>5000", R"("n/a")") && !holds_for("v<1", "null")));
  CHECK((holds_for("v>=2024-01-05", R"("2024-02-01")") && holds_for(R"(v>="2024")", R"("2024-02-01")")));
  CHECK((holds_for("v^=94", "94105") && holds_for("v^=94", R"("94-A")") && holds_for("v^=99", "999") &&
         !holds_for("v^=94", "9.4") && !holds_for("v^=94", "950")));
  CHECK((holds_for("v!=1", "null") && !holds_for("v!=1", R"("1")") && holds_for("v=true", "true") &&
         holds_for("v=", R"("")")));
  CHECK(parse_where("unit price<=a=b") == Where{"unit price", Where::Test::at_most, "a=b"});
  for (const char* wrong : {"price", "=1", "a<>1", "a=>1"})
    CHECK_THROWS_AS(parse_where(wrong), std::invalid_argument);
}

TEST_CASE("prices and 64-bit integers add up exactly") {
  CHECK(measure_of({"0.1", "0.2", "19.90", "-0.000000001"}).sum_json() == "20.199999999");
  CHECK(measure_of({"9223372036854775807", "9223372036854775807", "1"}).sum_json() == "18446744073709551615");
  CHECK(measure_of({"1e300", "1e300"}).sum_json() == "2e+300");
  CHECK(measure_of({"1e400"}).sum_json() == "null");
  CHECK(measure_of({"1", "2"}).average_json() == "1.5");
  CHECK(measure_of({}).average_json() == "null");
}

}  // namespace
}  // namespace gyre
