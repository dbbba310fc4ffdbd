#include <map>

#include <doctest/doctest.h>
#include <unistd.h>

#include "base/random.h"
#include "tests/storage/disk_rig.h"

namespace gyre {
namespace {

// A map of 4 MB, nine tenths of which has been erased.
struct Thinned : DiskRig {
  static constexpr uint64_t kKeys = 4000;

  Thinned() {
    for (const bool erasing : {false, true}) {
      std::map<uint64_t, bool> changes;
      for (uint64_t number = 0; number < kKeys; ++number) changes[number] = erasing && number % 10 != 0;
      change(changes);
    }
  }

  // By number, and whether it is erased.
  void change(const std::map<uint64_t, bool>& changes) {
    Batch batch;
    for (const auto& [number, erased] : changes) {
      const Record record = numbered(number, 1000 - ++version % 100);
      batch.push_back(erased ? Record(record.key(), RecordKind::dropped, {}) : record);
      model.erase(std::string(record.key()));
      if (!erased) model.emplace(record.key(), record.view().body());
    }
    REQUIRE_FALSE(checkpoint(batch));
  }

  bool matches_model() {
    std::map<std::string, std::string> found;
    disk().scan(
        whole_table(TableId{}),
        [&](RecordView record) { return found.emplace(record.key(), record.body()).second; },
        Direction::forward);
    return found == model;
  }

  uint64_t data_bytes() const { return file_size(directory() / "data.mdb"); }
  bool has_copy() const { return exists(directory() / "copy.mdb"); }

  std::map<std::string, std::string> model;
  size_t version = 0;
  Disk::Failure failure;
};

TEST_CASE("a compaction shrinks the file, and keeps what is written on either side of it meanwhile") {
  Thinned rig;
  Random random(1);
  const uint64_t before = rig.data_bytes();
  size_t steps = 0;
  for (; !rig.compact_some(rig.failure); ++steps) {
    REQUIRE(rig.matches_model());
    rig.change({{random.below(Thinned::kKeys), false},
                {random.below(Thinned::kKeys / 10) * 10, random.chance(0.5)}});
  }
  CHECK_FALSE(rig.failure);
  CHECK(steps > 10);
  CHECK(rig.data_bytes() < before / 5);
  CHECK_FALSE(rig.has_copy());
  CHECK(rig.matches_model());
  rig.reopen();
  CHECK(rig.matches_model());
}

TEST_CASE("a compaction with no room for its copy is refused before it writes anything") {
  Thinned rig;
  CHECK(rig.compact_some(rig.failure, uint64_t{1} << 60));
  CHECK(rig.failure.value_or("").find("no room for a copy of the data") != std::string::npos);
  CHECK_FALSE(rig.has_copy());
  CHECK(rig.matches_model());
}

TEST_CASE("a compaction that is abandoned or cut short leaves no copy, and the next begins anew") {
  Thinned rig;
  REQUIRE_FALSE(rig.compact_some(rig.failure));
  REQUIRE(rig.has_copy());
  SUBCASE("abandoned") {
    rig.disk().compactable()->abandon([](const Disk::Failure&) {});
    rig.run_task();
  }
  SUBCASE("cut short") { rig.reopen(); }
  CHECK_FALSE(rig.has_copy());
  rig.change({{0, true}, {1, false}});
  while (!rig.compact_some(rig.failure)) REQUIRE(rig.matches_model());
  CHECK_FALSE(rig.failure);
  CHECK(rig.matches_model());
}

TEST_CASE("a compaction does not copy a damaged record") {
  Thinned rig;
  const Path data = rig.directory() / "data.mdb";
  const std::string bytes = read_file(data);
  const std::string& body = rig.model.begin()->second;
  // Free pages may hold it too.
  for (size_t at = 0; (at = bytes.find(body, at)) != std::string::npos; ++at)
    flip_byte(data, at + body.size() - 1);
  CHECK_THROWS_AS(rig.compact_some(rig.failure), DamageError);
}

TEST_CASE("damage to the copy fails the compaction, and nothing else") {
  Thinned rig;
  REQUIRE_FALSE(rig.compact_some(rig.failure));
  const Path copy = rig.directory() / "copy.mdb";
  const auto meta_bytes = static_cast<size_t>(2 * sysconf(_SC_PAGESIZE));
  overwrite(copy, meta_bytes, std::string(file_size(copy) - meta_bytes, '\0'));
  CHECK(rig.compact_some(rig.failure));
  CHECK(rig.failure.value_or("").find("copy.mdb") != std::string::npos);
  CHECK_FALSE(rig.has_copy());
  while (!rig.compact_some(rig.failure)) REQUIRE(rig.matches_model());
  CHECK_FALSE(rig.failure);
}

}  // namespace
}  // namespace gyre
