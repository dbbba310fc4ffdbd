#include "present/json.h"

#include "base/random.h"
#include "present/overview.h"
#include "present/spelling.h"
#include "tests/cli/reading.h"

namespace gyre::cli {
namespace {

std::string random_bytes(Random& random) {
  static const Lines pieces = {"a", "\"", "\\", "\n", {'\0'}, "\x7f", "é", "€", "😀", "}", "\xff"};
  std::string bytes = random.pick(pieces);
  while (random.chance(0.8)) bytes += random.pick(pieces);
  return bytes;
}

TEST_CASE("documents keep their bytes, whatever holds them") {
  const std::string a = R"({"id":"a", "n":19.90,"s":"}\"]\\"})";
  const std::string b = "{\n  \"tags\": [{\"id\": 1}],\n  \"id\": 12345678901234567890\n}";
  for (const char* frame :
       {"{}\n{}\n", "\xef\xbb\xbf{}\r\n\r\n{}", "{}{}", " [ {} ,\n{} ]\n", "[{},{},]", "[{}]\n[{}]",
        R"({{"items":[{},{}]}})", R"({{"n":2,"tags":["x"],"items": [{},{}],"next":{{"a":null}}}})"}) {
    CAPTURE(frame);
    const std::string text = fmt::format(fmt::runtime(frame), a, b);
    const std::string expected = fmt::format("a {}\n12345678901234567890 {}", a, b);
    CHECK(result_of_reading(text) == expected);
    CHECK(result_of_reading(text, {}) == expected);
  }
  for (const char* none : {"[]", R"({"items":[]})", R"({"count":0,"items":[],"next":null})", "\n"})
    CHECK(result_of_reading(none).empty());
}

TEST_CASE("an object with a key of its own is a record, and not a wrapper") {
  const std::string order = R"({"lines":[{"id":"x"}],"id":"order"})";
  CHECK(result_of_reading(order) == "order " + order);
  CHECK_MENTIONS(result_of_reading(R"({"lines":[{"id":"x"}]})", {Format::jsonl, "id"}),
                 "the field 'id' is missing");
}

TEST_CASE("an array is read a record at a time, also within a wrapper") {
  const std::string filler(40'000, 'x');
  for (const std::string opening : {"[", R"({"items":[)"}) {
    uint64_t made = 0;
    uint64_t taken = 0;
    uint64_t most_ahead = 0;
    Input input([&](char* buffer, size_t size) -> size_t {
      if (made > 500) return 0;
      if (made++ == 500) return std::string(opening == "[" ? "]" : "]}").copy(buffer, size);
      return fmt::format(R"({}{{"id":{},"s":"{}"}})", made == 1 ? opening : ",", made, filler)
          .copy(buffer, size);
    });
    const auto take = [&](uint64_t, std::span<Request>) {
      most_ahead = std::max(most_ahead, made - ++taken);
    };
    read_records(input, table_with(SortKey::none), {}, {take, [](const std::string&) {}});
    CHECK(taken == 500);
    CHECK(most_ahead <= (opening == "[" ? 1 : kMaxValueBytes / filler.size() + 1));
  }
}

TEST_CASE("an export is known by its content, and what should be JSON is never read as CSV") {
  const std::string line = R"({"key":"k","value":"v","version":"1-a-2-0","expires":"2001-01-01T00:00:00Z"})";
  for (const char* note : {"read as an export", "1 record has expired"})
    CHECK_MENTIONS(read_text(line, {}).notes, note);
  for (const std::string other :
       {R"({"key":"k","value":"v"})", R"({"key":"k","value":"x","version":"1.2","context":"menu"})"})
    CHECK(result_of_reading(other, {}) == "k " + other);
  CHECK(result_of_reading(line, {.path = "table.jsonl"}) == "k v");
  CHECK(result_of_reading(line, {.key_field = "key"}) == "k " + line);
  CHECK_MENTIONS(result_of_reading("// note\n[{}]", {.path = "a.JSON"}), "a record is a JSON object");
  CHECK_MENTIONS(result_of_reading("[1,2]\n[3,4]", {}), "a record is a JSON object");
  CHECK(result_of_reading("[a],[b]\nx,1", {}) == R"(x {"[a]":"x","[b]":1})");
}

TEST_CASE("keys and sort keys may be nested, and may be numbers") {
  CHECK(result_of_reading(R"({"a":{"b":"k\u00e9"},"t":-9223372036854775807})",
                          {.key_field = "a.b", .sort_field = "t"}, table_with(SortKey::number))
            .starts_with("ké/-9223372036854775807 {"));
}

TEST_CASE("a key that is a number keeps its spelling") {
  CHECK(read_text(R"({"a":{"id":1}, "id" : 19.90 })").records.at(0).starts_with("19.90 {"));
  CHECK(read_text(R"({"a":{"b":[1.0]}})", {.key_field = "a.b"}).records.at(0).starts_with("1.0 {"));
  CHECK(
      read_text(R"({"id":1,"sort":1.10}{"id":1,"sort":1.1})", {}, table_with(SortKey::text)).records.size() ==
      2);
}

TEST_CASE("a wrapper with two arrays is refused before its schema is stored") {
  const Outcomes got = read_text(R"({"fields":[{"id":"n"}],"records":[{"id":1}]})");
  CHECK_MENTIONS(got.refusal, "'records' is a second array");
  CHECK(got.records.empty());
}

TEST_CASE("a bad document is refused with its line and its cause, after those before it") {
  for (const auto& [record, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {R"({"id":"b","n":NaN})", "this is not valid JSON: invalid literal"},
           {R"({"id":"b","n":01})", "this is not valid JSON"},
           {R"({"id":"b)", "this is not valid JSON: invalid string"},
           {R"({"id":"b")", "the record that starts here is not valid JSON. On line 4: unexpected '{'"},
           {"{\"id\":\"caf\xe9\"}", "this is not UTF-8"},
           {R"({"n":1})", "the field 'id' is missing"},
           {R"({"id":null})", "the field 'id' is null"},
           {R"({"id":[1,2]})", "the field 'id' has several values"},
           {R"({"id":""})", "a key has 1 to 2048 bytes"},
           {R"({"id":"1"})", "the key '1' repeats that of line 1"},
           {"// note", "a record is a JSON object, and this is '//"},
           {R"({"id":"b","n":)" + std::string(200, '[') + std::string(200, ']') + "}",
            "JSON nests up to 128 deep"},
           {R"({"id":"b","s":")" + std::string(kMaxValueBytes, 'x') + "\"}", "a value has at most 8 MiB"},
       }) {
    const Outcomes got = read_text("{\"id\":1}\n\n" + record + "\n{\"id\":9}\n");
    CHECK_MENTIONS(got.refusal, fmt::format("line 3: {}", cause));
    CHECK(got.records.size() == 1);
  }
  CHECK(result_of_reading("[{\"id\":1}\n{\"id\":2}]") == "line 2: a comma is missing between two records");
  CHECK(result_of_reading("[{\"id\":1}") == "line 1: the file ends within an array");
  CHECK_MENTIONS(result_of_reading(R"({"a":[{"id":1}],"b":[{"id":2}]})"), "'b' is a second array");
  CHECK_MENTIONS(result_of_reading(R"({"name":"x"})", {}), "give --key-field");
}

TEST_CASE("any record comes back from the format gyre as it was") {
  Table table = table_with(SortKey::text);
  table.conflicts = Conflicts::keep;
  Random random(7);
  for (int round = 0; round < 300; ++round) {
    const std::string sort = random_bytes(random);
    Entry entry{.value = random_bytes(random), .sort = text_term(sort)};
    if (random.chance(0.5)) entry.expires = wall_time_of(random.next() >> 12);
    if (random.chance(0.3)) entry.siblings = {entry.value, "", random_bytes(random)};
    const std::string key = random_bytes(random);
    const std::string line = entry_json(key, entry);
    CAPTURE(line);
    CHECK(std::ranges::all_of(line, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));

    Lines values;
    for (const Request& request : read_text(line, {}, table).puts) {
      const Put& put = std::get<Put>(request.action);
      CHECK((put.key == key && request.sort == sort && put.expires == entry.expires));
      values.push_back(put.value);
    }
    CHECK(std::ranges::equal(values, values_of(entry)));
  }
}

TEST_CASE("a line of the format gyre is held to its members and to the table") {
  const Reading how{Format::gyre};
  CHECK_FALSE(std::get<Put>(read_text(R"({"key":"k","value":"v"})", how).puts.at(0).action).expires);
  for (const auto& [line, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"key":"k"})", "no `value`"},
           {R"({"value":"v"})", "no `key`"},
           {R"({"key":"k","value":5})", "a JSON string"},
           {R"({"key":"k","value_base64":"*"})", "not base64"},
           {R"({"key":"k","value":"v","expires":"soon"})", "not a time"},
           {R"({"key":"k","value":"v","expire":"x"})", "no 'expire'"},
           {R"({"key":"k" "value":"v"})", "not valid JSON"},
           {R"({"key":"k","sort":1,"value":"v"})", "has no sort keys"},
           {R"({"key":"k","siblings":["a","b"]})", "--conflicts keep"},
       })
    CHECK_MENTIONS(result_of_reading(line, how), cause);
}

TEST_CASE("a numeric sort key and a group's figures are exact") {
  const Term big = *number_term("9007199254740993");
  CHECK_MENTIONS(entry_json("k", {.sort = big}), R"("sort":9007199254740993,)");

  const Statistics wanted{.sum = "n", .avg = "none", .min = "s", .max = "n"};
  CHECK(wanted.fields() == Lines{"n", "none", "s"});
  Group group{2, std::vector<Measure>(3)};
  group.measures[0].add(std::vector{big, *number_term("0.10")});
  group.measures[2].add(std::vector{text_term("é")});
  CHECK(group_json(figures_of({.groups = {{text_term("7"), group}}}, wanted, true).at(0)) ==
        R"({"group":"7","count":2,"sum":9007199254740993.1,"avg":null,"min":"\u00e9","max":9007199254740993})"
        "\n");
  CHECK(group_json(figures_of({}, {}, false).at(0)) == "{\"group\":null,\"count\":0}\n");
  CHECK(figures_of({}, {}, true).empty());
}

TEST_CASE("a cursor comes back from its text, and other text is refused") {
  CHECK(parse_cursor(cursor_text({"\0\xff", 2}, "", false), "", false) == std::string("\0\xff", 2));
  for (const char* text : {"xyz", "abc"})
    CHECK_THROWS_AS(parse_cursor(text, "", false), std::invalid_argument);
  const std::string text = cursor_text("place", "n", true);
  CHECK(parse_cursor(text, "n", true) == "place");
  CHECK_THROWS_AS(parse_cursor(text, "m", true), std::invalid_argument);
  CHECK_THROWS_AS(parse_cursor(text, "n", false), std::invalid_argument);
  for (size_t size = 1; size < text.size(); ++size)
    CHECK_THROWS_AS(parse_cursor(text.substr(0, size), "n", true), std::invalid_argument);
}

}  // namespace
}  // namespace gyre::cli
