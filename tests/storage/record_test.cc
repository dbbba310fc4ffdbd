#include "storage/record.h"

#include <string>

#include <doctest/doctest.h>

#include "ring/key.h"

namespace gyre {
namespace {

constexpr Stamp kPlain{.epoch = 7, .time = 1'700'000'000'000'000, .origin = 0xfedcba9876543210};
constexpr Stamp kStepped{.epoch = 7, .time = 1'700'000'000'000'000, .origin = 0xfedcba9876543210, .step = 3};

std::string key(std::string_view name = "colour") { return stored_key(TableId{}, name); }

TEST_CASE("a record's bytes give back its key, kind, stamp and value") {
  for (const RecordKind kind : {RecordKind::value, RecordKind::tombstone, RecordKind::dropped}) {
    for (const Stamp& stamp : {kPlain, kStepped}) {
      for (const std::string& value : {std::string(), std::string("r\0d", 3), std::string(100'000, '\xff')}) {
        const std::optional<Record> record = Record::parse(Record(key(), kind, stamp, value).bytes());
        REQUIRE(record);
        CHECK(record->key() == key());
        CHECK(record->view().kind() == kind);
        CHECK(record->stamp() == stamp);
        CHECK(record->view().value() == value);
      }
    }
  }
}

TEST_CASE("any change to one byte of a record is detected") {
  for (const Stamp& stamp : {kPlain, kStepped}) {
    const std::string whole(Record(key(), RecordKind::value, stamp, "red").bytes());
    int accepted = 0;
    for (size_t at = 0; at < whole.size(); ++at) {
      for (int change = 1; change < 256; ++change) {
        std::string bytes = whole;
        bytes[at] = static_cast<char>(bytes[at] ^ change);
        if (Record::parse(bytes)) ++accepted;
      }
    }
    CHECK(accepted == 0);
  }
}

TEST_CASE("a record that is cut short or runs on is refused") {
  const std::string whole(Record(key(), RecordKind::value, kStepped, "red").bytes());
  for (size_t size = 0; size < whole.size(); ++size) CHECK_FALSE(Record::parse(whole.substr(0, size)));
  CHECK_FALSE(Record::parse(whole + '\0'));
}

TEST_CASE("a body is not intact under another key") {
  const Record record(key(), RecordKind::value, kPlain, "red");
  CHECK(RecordView(key(), record.view().body()).intact());
  CHECK_FALSE(RecordView(key("color"), record.view().body()).intact());
}

TEST_CASE("a record's hash tells versions apart") {
  const uint64_t hash = Record(key(), RecordKind::value, kPlain).view().hash();
  CHECK(hash == Record(key(), RecordKind::value, kPlain).view().hash());
  CHECK(hash != Record(key("color"), RecordKind::value, kPlain).view().hash());
  CHECK(hash != Record(key(), RecordKind::tombstone, kPlain).view().hash());
  CHECK(hash != Record(key(), RecordKind::value, kStepped).view().hash());
}

TEST_CASE("a copy shares a record's bytes and outlives it") {
  Record record(key(), RecordKind::value, kPlain, "red");
  const Record copy = record;
  CHECK(static_cast<const void*>(copy.bytes().data()) == static_cast<const void*>(record.bytes().data()));
  record = {};
  CHECK(record.stamp() == Stamp{});
  CHECK(copy.view().value() == "red");
}

}  // namespace
}  // namespace gyre
