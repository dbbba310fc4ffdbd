#include "base/random.h"
#include "cli/formats/seen_keys.h"
#include "cli/formats/sheet.h"
#include "tests/cli/reading.h"

namespace gyre::cli {
namespace {

std::string cell_becomes(const std::string& cell, std::optional<DecimalMark> mark = {}) {
  const std::string record = result_of_reading("id;n\nk;" + cell, {.key_field = "id", .decimal_mark = mark});
  constexpr std::string_view kStart = R"(k {"id":"k","n":)";
  return record.starts_with(kStart) ? record.substr(kStart.size(), record.size() - kStart.size() - 1)
                                    : record;
}

std::string sheet_of(const std::vector<Entry>& entries) {
  Sheet sheet;
  for (const Entry& entry : entries) sheet.add(entry);
  std::string csv;
  sheet.write([&](std::string_view text) { csv += text; });
  return csv;
}

TEST_CASE("a table reads the same however it was saved") {
  const std::string expected = R"(a {"id":"a","name":"Zoë, Jr","price":19.90})"
                               "\n"
                               R"(b {"id":"b","price":5})";
  for (const std::string_view saved : {
           "id,name,price\na,\"Zoë, Jr\",19.90\nb,,5\n",
           "\xef\xbb\xbfid,name,price\r\na,\"Zoë, Jr\",19.90\r\nb,,5",
           "id,name,price\ra,\"Zoë, Jr\",19.90\rb,,5\r",
           "id;name;price\na;Zoë, Jr;19.90\nb;;5\n",
           "id\tname\tprice\na\tZoë, Jr\t19.90\nb\t\t5\n",
           "sep=;\nid;name;price\na;Zoë, Jr;19.90\nb;;5\n",
           "\nid,name,price\n\na,\"Zoë, Jr\",19.90\n  \n,,\nb,,5\n,,\n\n",
           "Prices, March, 2024\n\nid;name;price\na;Zoë, Jr;19.90\nb;;5\n",
           "Prices,,\nExported,today,\n,,\nid,name,price\na,\"Zoë, Jr\",19.90\nb,,5\n",
           "ID,Name,PRICE\na,\"Zoë, Jr\",19.90\nb,,5\n",
           "id , name , price,\na , \"Zoë, Jr\" , 19.90,\nb, , 5,\n",
           "\"id\",\"name \",\"price\"\n\"a\",\"Zoë, Jr\",\"19.90\"\n\"b\",\"\",\"5\"\n",
       }) {
    CAPTURE(saved);
    CHECK(result_of_reading(saved) == expected);
    if (!saved.starts_with("ID")) CHECK(result_of_reading(saved, {}) == expected);
  }
}

TEST_CASE("a header keeps its letter case, unless the options or an index spell it otherwise") {
  CHECK(result_of_reading("Id,Größe\na,1", {.key_field = "Id"}) == R"(a {"Id":"a","Größe":1})");
  CHECK(result_of_reading("ÉTAT,GRÖSSE\na,1", {.key_field = "état"}) == R"(a {"état":"a","grösse":1})");
  Table indexed = table_with(SortKey::none);
  indexed.indexes = {{.field = "zipCode"}};
  CHECK(result_of_reading("id,ZIPCODE\na,1", {}, indexed) == R"(a {"id":"a","zipCode":1})");
}

TEST_CASE("what is assumed about a table is said") {
  const Outcomes got = read_text("Stock\ncode,n\na,1\nb,(5)\nTotal,6\n", {});
  CHECK(got.records.size() == 3);
  for (const char* note :
       {"Line 2 is taken as the header", "Keys come from the column 'code'",
        "2 numbers and 1 text, first '(5)' on line 4", "Line 5 looks like a row of totals"})
    CHECK_MENTIONS(got.notes, note);
  CHECK(read_text("id,n\n1,1\nb,2\n").notes.empty());
  CHECK_MENTIONS(read_text("id,n\na,$5\nb,$6\n").notes, "The column 'n' is all text, like '$5' on line 2");
  CHECK_MENTIONS(read_text("id,n\na,1.99E+01\n").notes, "The column 'n' is all text");
  CHECK(read_text("id,day,name,zip\na,2024-01-02,Route 66,01234\n").notes.empty());
}

TEST_CASE("a plain decimal is a number with its digits, and a code is text") {
  for (const std::string number : {"0", "-7", "19.90", "0.10", "12345678901234567890"})
    CHECK(cell_becomes(number) == number);
  for (const std::string code : {"007", "12E3", "+1", ".5", "1.", "0x1f", "1,2,3", "true", "NaN", "5\\"})
    CHECK(cell_becomes(code) == fmt::format("{:?}", code));
  CHECK(result_of_reading("id,zip\n1,12345", {.key_field = "id", .text_fields = {"zip"}}) ==
        R"(1 {"id":1,"zip":"12345"})");
}

TEST_CASE("a number with a comma is refused until the decimal mark is given") {
  for (const char* cell : {"12,5", "1,234", "-1.234,50", "1,234.50", "1\u00a0234,5"})
    CHECK_MENTIONS(cell_becomes(cell), "line 2: '");
  CHECK_MENTIONS(cell_becomes("12,5"), "'12,5' in the column 'n' may be a number with a decimal comma");
  CHECK(cell_becomes("12,50", DecimalMark::comma) == "12.50");
  CHECK(cell_becomes("-1.234,5", DecimalMark::comma) == "-1234.5");
  CHECK(cell_becomes("1.234", DecimalMark::comma) == "1234");
  CHECK(cell_becomes("1\u00a0234,5", DecimalMark::comma) == "1234.5");
  CHECK(cell_becomes("31.01.2024", DecimalMark::comma) == R"("31.01.2024")");
  CHECK(cell_becomes("1,234,567.8", DecimalMark::point) == "1234567.8");
  CHECK(cell_becomes("12,5", DecimalMark::point) == R"("12,5")");
  CHECK(result_of_reading("id;at\na;1,5", {.sort_field = "at", .decimal_mark = DecimalMark::comma},
                          table_with(SortKey::number)) == R"(a/1.5 {"id":"a","at":1.5})");
}

TEST_CASE("quotes keep line breaks, spaces and quotes") {
  CHECK(cell_becomes("\" a\r\n\"\"b\"\" \"") == R"(" a\r\n\"b\" ")");
  CHECK(cell_becomes("5\" nail") == R"("5\" nail")");
}

TEST_CASE("a bad row is refused with its line and its cause, after the rows before it") {
  const std::string start = "id,n\r\na,\"two\r\nlines\"\r\n\r\n";
  for (const auto& [row, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"b", "the row has 1 cell, and the header on line 1 has 2"},
           {"b,1,2", "the row has 3 cells"},
           {",1", "the column 'id' is empty"},
           {"a,1", "the key 'a' repeats that of line 2"},
           {"b,caf\xe9", "this is not UTF-8"},
           {"b,\"open", "a quote opens in this row and is never closed"},
           {"b,\"open\r\nc,\"x\"", "a quoted cell in this row is not closed"},
           {std::string(kMaxKeyBytes + 1, 'k') + ",1", "a key has 1 to 2048 bytes"},
           {"b," + std::string(kMaxValueBytes, 'v'), "a row has at most 8 MiB"},
           {"b" + std::string(20'000, ','), "a row has at most 16384 cells"},
       }) {
    const Outcomes got = read_text(start + row + "\r\nz,9\r\n");
    CHECK_MENTIONS(got.refusal, fmt::format("line 5: {}", cause));
    CHECK(got.records.size() == 1);
  }
}

TEST_CASE("a file that cannot be read as it stands is refused with a way out") {
  CHECK_MENTIONS(result_of_reading("code,n\na,1"),
                 "line 1: there is no column 'id' for --key-field. The header has 'code' and 'n'");
  CHECK_MENTIONS(result_of_reading("id,n,n\na,1,2"), "two columns are named 'n'");
  CHECK_MENTIONS(result_of_reading({"\xff\xfei\0d\0", 6}), "UTF-16");
  CHECK_MENTIONS(result_of_reading({"i\0d\0", 4}), "UTF-16");
  CHECK_MENTIONS(result_of_reading("PK\3\4"), "Save the sheet as CSV");
  CHECK_MENTIONS(result_of_reading("id,n\na,1", {}, table_with(SortKey::text)), "give --sort-field");
  CHECK_MENTIONS(result_of_reading("id,n\na,x", {.sort_field = "n"}, table_with(SortKey::number)),
                 "line 2: the sort keys of the table 't' are numbers");
  CHECK_THROWS_AS(read_text("id,n\na,1", {.sort_field = "n"}), std::invalid_argument);
  CHECK(result_of_reading("").empty());
  CHECK(result_of_reading("id,n\n").empty());
}

TEST_CASE("sort keys repeat as the table compares them") {
  const std::string text = "id,at\na,1.0\nb,1\na,1\n";
  CHECK(read_text(text, {.sort_field = "at"}, table_with(SortKey::text)).records.size() == 3);
  CHECK(read_text(text, {.sort_field = "at"}, table_with(SortKey::number)).refusal ==
        "line 4: the key 'a' with the sort key '1' repeats that of line 2");
}

TEST_CASE("a repeated key is found with its first line, also once that has left the memory") {
  SeenKeys seen(/*most_in_memory=*/300);
  std::map<uint64_t, uint64_t> first_lines;
  Random random(1);
  for (uint64_t line = 1; line <= 20'000; ++line) {
    const uint64_t key = random.next() % 15'000;
    const auto [first, is_new] = first_lines.try_emplace(key, line);
    REQUIRE(seen.add(std::to_string(key), line).value_or(0) == (is_new ? 0 : first->second));
  }
}

TEST_CASE("a sheet has a column for each field, and for what else its records have") {
  CHECK(sheet_of({}) == "\"key\"\r\n");
  CHECK(sheet_of(
            {{.key = "7", .value = R"({"n": -19.90 ,"t":"a\"b","key":[1, 2]})", .sort = *number_term("-2")},
             {.key = "\xff", .value = "plain", .expires = WallTime(1s)},
             {.key = "s", .value = "1", .siblings = {"1", R"({"t":null,"n":true})"}}}) ==
        R"("_key","sort","n","t","key","key_base64","value","expires")"
        "\r\n"
        R"(7,-2,-19.90,"a""b","[1, 2]",,,)"
        "\r\n"
        R"(,,,,,"/w==","plain",1970-01-01T00:00:01.000Z)"
        "\r\n"
        R"("s",,,,,,1,)"
        "\r\n"
        R"("s",,true,,,,,)"
        "\r\n");
  CHECK(sheet_of({{.key = "é", .value = "{}"}}) == "\xef\xbb\xbf\"key\"\r\n\"é\"\r\n");
}

TEST_CASE("text that a spreadsheet would compute gets an apostrophe, which import takes off again") {
  for (const std::string text :
       {"=1+1", "+x",    "-x",   "@x",   "\\t=1",  " =1",   "007",       "12E3", "12345",
        "1,5",  "'=1",   "1-2",  "1/2",  "MARCH1", "Sep-2", "50%",       "$5",   "€5",
        "(5)",  "12:30", "TRUE", "007 ", ".5",     "'90",   "2024-01-02"}) {
    const std::string document = fmt::format(R"({{"={}":"{}"}})", "name", text);
    const std::string csv = sheet_of({{.key = "=k", .value = document}});
    CHECK_MENTIONS(csv, "\"key\",\"'=name\"\r\n\"'=k\",\"'");
    CHECK(result_of_reading(csv, {}) == R"(=k {"key":"=k",)" + document.substr(1));
  }
  CHECK_MENTIONS(sheet_of({{.key = "k", .value = "=cmd"}}), R"("'=cmd")");
  for (const char* text : {"", "a=1", "'tis", "Route 66", "March", "e5", "nan"})
    CHECK_FALSE(needs_apostrophe(text));
}

TEST_CASE("only an export loses its apostrophes unasked") {
  CHECK(result_of_reading("id,y\na,'90") == R"(a {"id":"a","y":"'90"})");
  CHECK_MENTIONS(read_text("id,y\na,'90").notes, "--apostrophes drop");
  CHECK(result_of_reading("id,y\n'07,'90", {.drop_apostrophes = true}) == R"(07 {"id":"07","y":"90"})");
}

TEST_CASE("a sheet's keys come back whatever its fields are named") {
  for (const char* value : {R"({"_key":"x","_sort":"y"})", R"({"_key":"x","key":"y","sort":1,"_sort":2})"}) {
    const std::string csv = sheet_of({{.key = "k", .value = value, .sort = text_term("s")}});
    CHECK(result_of_reading(csv, {}, table_with(SortKey::text)).starts_with("k/s {"));
  }
}

TEST_CASE("a title is left out and quoted, even if it has the shape of a header") {
  for (const std::string title : {"Staff list, January 2027", "Exported:,2027-01-02"})
    CHECK(result_of_reading(title + "\nid,name\n1,a", {}) == R"(1 {"id":1,"name":"a"})");
  CHECK(result_of_reading("Staff\nid\n1", {}) == R"(1 {"id":1})");
  CHECK_MENTIONS(read_text("Staff\nid;n\n1;2", {}).notes, "leaves out 'Staff'");
  CHECK_MENTIONS(read_text("Staff\nid;n\n1;2", {}).notes, "Cells are parted by ';'");
}

TEST_CASE("a header that is in doubt is refused until its line is given") {
  for (const char* text : {"name\nSmith, J\nDoe, K", "code,name\nx,a,extra\ny,b,extra", "1,ann,5\n2,bob,6",
                           "word,use\nkey,opens\nlid,shuts"})
    CHECK_MENTIONS(result_of_reading(text, {}), "--header-line");
  CHECK_MENTIONS(result_of_reading("id,name\nx,a,extra\ny,b,extra\nz,c,extra", {}),
                 "line 2: the row has 3 cells");
  CHECK(result_of_reading("\"Odd\" title\r\nc,2020\r\na,1", {.header_line = 2}) == R"(a {"c":"a","2020":1})");
  CHECK(result_of_reading("1,ann", {.key_field = "column 2", .header_line = 0}) ==
        R"(ann {"column 1":1,"column 2":"ann"})");
  CHECK_MENTIONS(result_of_reading("a\n", {.header_line = 5}), "the file ends before");
}

TEST_CASE("a header that comes again is no record, nor is a row of no-break spaces") {
  for (const std::string between : {"id,n", "\xef\xbb\xbf\"id\",n", "\u00a0"})
    CHECK(read_text("id,n\na,1\n" + between + "\nb,2").records ==
          Lines{R"(a {"id":"a","n":1})", R"(b {"id":"b","n":2})"});
  CHECK_MENTIONS(result_of_reading("id,n\na,1\n\xef\xbb\xbfn,id\n2,b"), "line 3: another file starts here");
}

TEST_CASE("between semicolons, a point that may part thousands is refused") {
  const std::string text = "id;p\n1;1.234\n2;12.500\n3;999";
  CHECK_MENTIONS(result_of_reading(text), "line 2: '1.234' in the column 'p' may be");
  CHECK(read_text(text + "\n4;0.5").records.at(0) == R"(1 {"id":1,"p":1.234})");
  CHECK(result_of_reading("id,p\n1,1.234") == R"(1 {"id":1,"p":1.234})");
  CHECK_MENTIONS(read_text("id;p\n1;12,5 %").notes, "The column 'p' is all text");
}

TEST_CASE("stray quotes swallow no rows unnoticed") {
  const std::string text = "id\tname\n1\t\"abc\n2\tb\n3\t5\"\n4\tx";
  CHECK_MENTIONS(result_of_reading(text), "line 2: a quoted cell spans lines");
  CHECK(read_text(text, {.quotes = false}).records.size() == 4);
  CHECK(read_text(text, {.quotes = true}).records.size() == 2);
  CHECK_MENTIONS(read_text("id,name\n1,\"abc\n2,5\"").notes, "--quote none");
  CHECK(result_of_reading("id\tn\n1\t\"Weird\" Al", {.quotes = false}) == R"(1 {"id":1,"n":"\"Weird\" Al"})");
}

TEST_CASE("an empty cell past the header's end is refused unless all rows have one") {
  CHECK_MENTIONS(result_of_reading("id,n,z\n1,Smith, J,\n2,b,c"), "line 2: the row has 4 cells");
  CHECK(read_text("id,n\n1,a,\n2,b,").records.size() == 2);
}

TEST_CASE("a bad byte in a cell of several lines is blamed on its own line") {
  CHECK_MENTIONS(result_of_reading("id,n\n1,\"a\r\nb\r\ncaf\xe9\""), "line 4: this is not UTF-8");
}

}  // namespace
}  // namespace gyre::cli
