#include "ring/key.h"

#include <limits>

#include <doctest/doctest.h>

namespace gyre {
namespace {

using namespace std::string_literals;

constexpr TableId kTable = TableId::standard;
constexpr Token kLastToken = std::numeric_limits<Token>::max();

TEST_CASE("a token is the first half of MurmurHash3") {
  CHECK(token_of("hello") == 0xcbd8a7b341bd9b02);
  CHECK(token_of("café") == 0xa2e7c22a053364dd);
  CHECK(token_of("") == 0);
}

TEST_CASE("a stored key is its table, token and length in big-endian order, and then the key") {
  CHECK(stored_key(kTable, "hello") == "\0\0\0\1\xcb\xd8\xa7\xb3\x41\xbd\x9b\x02\0\5hello"s);
}

TEST_CASE("a stored key gives back its parts, whatever sort key follows") {
  for (const std::string& key : {""s, "a"s, "\0\xff\0"s, std::string(300, 'k')}) {
    const std::string stored = stored_key(TableId{7}, key) + "sort key";
    CHECK(user_key(stored) == key);
    CHECK(table_at(stored) == TableId{7});
    CHECK(token_at(stored) == token_of(key));
  }
}

TEST_CASE("a stored key sorts between the positions of its token and the next") {
  const std::string stored = stored_key(kTable, "hello");
  CHECK(position(kTable, token_of("hello")) < stored);
  CHECK(stored < position_after(stored));
  CHECK(position_after(stored) < stored + '\1');
  CHECK(position_after(stored) < position(kTable, token_of("hello") + 1));
}

TEST_CASE("the missing bytes of a short position count as zero") {
  CHECK(table_at("") == TableId::local);
  CHECK(token_at("\0\0\0\1"s) == 0);
  CHECK(token_at("\0\0\0\1\x80"s) == Token{1} << 63);
}

TEST_CASE("a table's range takes in its first and last tokens, and ends where the next table begins") {
  const KeyRange table = whole_table(kTable);
  CHECK(table.begin == position(kTable, 0));
  CHECK(position(kTable, kLastToken) + "\xff\xff" < table.end);
  CHECK(table.end == whole_table(TableId{2}).begin);
}

TEST_CASE("a range's width is its part of the ring") {
  const KeyRange table = whole_table(kTable);
  const std::string quarter = position(kTable, Token{1} << 62);
  CHECK(width(table) == 1);
  CHECK(width({table.begin, quarter}) == 0.25);
  CHECK(width({quarter, table.end}) == 0.75);
  CHECK(width({quarter, quarter}) == 0);
}

}  // namespace
}  // namespace gyre
