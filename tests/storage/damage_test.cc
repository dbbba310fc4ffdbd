#include <algorithm>

#include <doctest/doctest.h>
#include <unistd.h>

#include "storage/files/map_file.h"
#include "tests/storage/disk_rig.h"
#include "tests/storage/store_rig.h"
#include "tests/storage/volatile_disk.h"

namespace gyre {
namespace {

size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

// The bytes that steer LMDB and the log are few, and most are near the edges of a page.
size_t pick_offset(Random& random, size_t size) {
  const size_t page = random.below(size) / page_bytes() * page_bytes();
  const size_t near = random.below(random.chance(0.5) ? 24 : 160);
  if (random.chance(0.3)) return random.below(size);
  return (page + (random.chance(0.7) ? near : page_bytes() - 1 - near)) % size;
}

void change_byte(Random& random, char& byte) {
  byte = static_cast<char>(byte ^ (random.chance(0.6) ? 1 << random.below(8) : 1 + random.below(255)));
}

// A store that was stopped with branches, overflow pages and free pages in its map, and a log to replay.
class StoppedStore {
 public:
  StoppedStore() {
    {
      StoreRig rig(directory_, script_);
      while (rig.written() < kWrites) REQUIRE_FALSE(rig.write(rig.written() < kWrites - 40 ? 20 : 4));
    }
    image = read_image(directory_);
  }

  // Whether the damage is detected. If not, the store must be whole, and stay so when its free pages are
  // used.
  bool detects(const Image& damaged) {
    write_image(directory_, damaged);
    try {
      std::optional<StoreRig> rig(std::in_place, directory_, script_);
      REQUIRE(rig->holds(kWrites, kWrites));
      REQUIRE_FALSE(rig->write(kLaterWrites));
      REQUIRE_FALSE(rig->drain());
      REQUIRE(rig.emplace(directory_, script_).holds(kWrites + kLaterWrites, kWrites + kLaterWrites));
      return false;
    } catch (const DamageError&) {
      return true;
    }
  }

  bool detects_change(Random& random, const Path& path, size_t offset) {
    CAPTURE(offset);
    Image damaged = image;
    change_byte(random, damaged.at(path)->at(offset));
    return detects(damaged);
  }

  Image image;

 private:
  static constexpr size_t kWrites = 240;
  static constexpr size_t kLaterWrites = 20;

  const Script script_{100, kWrites + kLaterWrites};
  const ScratchDirectory scratch_{scratch_parent()};
  const Path directory_ = scratch_.path() / "store";
};

TEST_CASE("a changed byte in any file is detected or harmless") {
  StoppedStore store;
  REQUIRE_FALSE(store.detects(store.image));
  Random random(1);
  for (const auto& [path, bytes] : store.image) {
    if (!bytes) continue;
    INFO(path.string());
    int detected = 0;
    for (int trial = 0; trial < (path == "data.mdb" ? 700 : 30); ++trial) {
      detected += store.detects_change(random, path, pick_offset(random, bytes->size())) ? 1 : 0;
    }
    if (path.extension() != ".closed") CHECK(detected > 0);  // That may be a spare.
  }
}

TEST_CASE("a change to any byte of LMDB's meta pages is detected or harmless") {
  StoppedStore store;
  Random random(1);
  for (const size_t page : {0, 1}) {
    for (size_t at = 0; at < 152; ++at) store.detects_change(random, "data.mdb", page * page_bytes() + at);
  }
}

TEST_CASE("a file that is truncated, emptied or missing is detected or harmless") {
  StoppedStore store;
  Random random(1);
  for (const auto& [path, bytes] : store.image) {
    if (!bytes) continue;
    INFO(path.string());
    Image damaged = store.image;
    for (std::string& file = *damaged.at(path); !file.empty();) {
      file.resize(file.size() - std::min(file.size(), 1 + random.below(page_bytes())));
      CAPTURE(file.size());
      store.detects(damaged);
    }
    damaged.erase(path);
    CHECK((store.detects(damaged) || path.extension() == ".closed"));
  }
}

// A store scrubs a small map as it opens, which would hide this.
TEST_CASE("the first read of a damaged map is right, or reports the damage") {
  DiskRig rig;
  Batch records;
  for (uint64_t number = 0; number < 300; ++number) records.push_back(numbered(number, 300));
  std::ranges::sort(records, {}, &Record::key);
  rig.checkpoint(records);
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  const std::string whole = read_file(data);

  Random random(1);
  int detected = 0;
  for (int trial = 0; trial < 500; ++trial) {
    CAPTURE(trial);
    std::string damaged = whole;
    change_byte(random, damaged[2 * page_bytes() + pick_offset(random, whole.size() - 2 * page_bytes())]);
    write_file(data, damaged);
    random.shuffle(records);
    try {
      rig.reopen();
      for (const Record& record : records) {
        const std::optional<std::string_view> body = rig.disk().find(record.key());
        REQUIRE(body);
        REQUIRE(verified({record.key(), *body}).body() == record.view().body());
      }
    } catch (const DamageError&) {
      ++detected;
    }
    rig.close();
  }
  CHECK(detected > 100);
}

TEST_CASE("a checkpoint reports damage in a leaf that it has no need to touch, and writes nothing") {
  DiskRig rig;
  Batch records;
  for (int i = 0; i < 100; ++i)
    records.emplace_back(fmt::format("key {:03}", i), RecordKind::value, Stamp{}, std::string(900, 'v'));
  rig.checkpoint(records);
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  flip_byte(data, read_file(data).find("key 099"));
  const std::string damaged = read_file(data);
  rig.reopen();
  CHECK(rig.disk().find("key 000"));
  CHECK_THROWS_AS(rig.checkpoint({records[0]}), DamageError);
  CHECK(read_file(data) == damaged);
}

TEST_CASE("a map of an older format is no damage: it is refused by name, and left as it is") {
  DiskRig rig;
  rig.checkpoint({numbered(1)});
  rig.close();
  const Path data = rig.directory() / "data.mdb";
  {
    const MapFile file(data, rig.options.map_bytes);
    lmdb::Transaction transaction(file.database, lmdb::Transaction::Mode::write);
    transaction.put(file.meta, "format", std::string_view("\0\0\0\1", 4));
    transaction.commit();
  }
  const std::string before = read_file(data);
  CHECK(rig.obstacle().find("data.mdb: has format 1, but this Gyre reads format") != std::string::npos);
  CHECK(read_file(data) == before);
}

}  // namespace
}  // namespace gyre
