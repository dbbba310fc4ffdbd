#include <algorithm>
#include <map>

#include <doctest/doctest.h>

#include "base/random.h"
#include "tests/storage/disk_rig.h"

namespace gyre {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

Record put(std::string_view key, std::string_view value = "value") {
  return {key, RecordKind::value, {}, value};
}
Record drop(std::string_view key) { return {key, RecordKind::dropped, {}}; }

Entries scan(Disk& disk, const KeyRange& range, size_t limit = SIZE_MAX,
             Direction direction = Direction::forward) {
  Entries entries;
  disk.scan(
      range,
      [&](RecordView record) {
        entries.emplace_back(record.key(), record.body());
        return entries.size() < limit;
      },
      direction);
  return entries;
}

KeyRange everything() { return {"", std::string(5000, '\xff')}; }

// Keys that share long prefixes, and that end or differ near the places where the map cuts them.
std::string tricky_key(Random& random) {
  static constexpr std::string_view kLetters("\0a\xff", 3);
  std::string key;
  for (uint64_t pieces = random.below(6); pieces > 0; --pieces) {
    key.append(499, 'p');
    key += random.chance(0.7) ? 'a' : random.pick(kLetters);
  }
  if (random.chance(0.3)) key.append(497, 'p');
  for (uint64_t letters = random.below(5); letters > 0; --letters) key += random.pick(kLetters);
  return key;
}

class Model {
 public:
  // A sorted checkpoint, already applied to the model.
  Batch change(Random& random, double drop_chance) {
    std::map<std::string, Record> changes;
    for (uint64_t count = random.below(150); count > 0; --count) {
      const std::string key = tricky_key(random);
      if (key.empty()) continue;
      const std::string value(random.below(random.chance(0.1) ? 9000 : 50), static_cast<char>(count));
      changes[key] = random.chance(0.2) ? drop(key) : put(key, value);
    }
    for (const auto& [key, body] : bodies_) {
      if (random.chance(drop_chance)) changes[key] = drop(key);
    }
    Batch batch;
    for (const auto& [key, record] : changes) {
      batch.push_back(record);
      bodies_.erase(key);
      if (record.view().kind() != RecordKind::dropped) bodies_.emplace(key, record.view().body());
    }
    return batch;
  }

  std::optional<std::string_view> find(const std::string& key) const {
    const auto entry = bodies_.find(key);
    if (entry == bodies_.end()) return std::nullopt;
    return entry->second;
  }

  Entries scan(const KeyRange& range, size_t limit = SIZE_MAX) const {
    Entries entries;
    for (auto entry = bodies_.lower_bound(range.begin);
         entry != bodies_.end() && entry->first < range.end && entries.size() < limit; ++entry) {
      entries.emplace_back(*entry);
    }
    return entries;
  }

 private:
  std::map<std::string, std::string> bodies_;
};

void check_find_each(Disk& disk, const std::vector<std::string>& keys) {
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  std::vector<std::optional<std::string_view>> bodies(keys.size(), "stale");
  disk.find_each(views, bodies);
  for (size_t i = 0; i < keys.size(); ++i) REQUIRE(bodies[i] == disk.find(keys[i]));
}

TEST_CASE("many keys at once are found just as LMDB finds each, in a tree of any depth") {
  Random random(1);
  DiskRig rig;
  std::vector<std::string> keys{"", std::string(20, '\xff')};
  check_find_each(rig.disk(), keys);
  for (const size_t count : {1, 30, 6000}) {
    std::map<std::string, Record> changes;
    while (changes.size() < count) {
      std::string key = std::to_string(random.next()).substr(0, 1 + random.below(20));
      if (random.chance(0.5)) key.insert(0, 200, 'p');
      changes[key] = put(key, std::string(random.below(random.chance(0.02) ? 9000 : 200), 'v'));
      keys.insert(keys.end(), {key, key + '\0', key.substr(0, key.size() - 1)});
    }
    Batch batch;
    for (const auto& [key, record] : changes) batch.push_back(record);
    rig.checkpoint(batch);
    check_find_each(rig.disk(), keys);
  }
  rig.reopen();
  check_find_each(rig.disk(), keys);
}

TEST_CASE("the map agrees with std::map on keys and bounds of any length") {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    DiskRig rig;
    Model model;
    for (int round = 0; round < 25; ++round) {
      rig.checkpoint(model.change(random, random.chance(0.2) ? 0.95 : 0.05));
      if (random.chance(0.2)) rig.reopen();
      REQUIRE(scan(rig.disk(), everything()) == model.scan(everything()));
      for (int probe = 0; probe < 60; ++probe) {
        const KeyRange range{tricky_key(random), tricky_key(random)};
        const size_t limit = 1 + random.below(20);
        REQUIRE(rig.disk().find(range.begin) == model.find(range.begin));
        check_find_each(rig.disk(), {range.begin, range.end});
        REQUIRE(scan(rig.disk(), range, limit) == model.scan(range, limit));
        Entries last = model.scan(range);
        std::ranges::reverse(last);
        last.resize(std::min(last.size(), limit));
        REQUIRE(scan(rig.disk(), range, limit, Direction::backward) == last);
      }
    }
  }
}

TEST_CASE("keys that are prefixes of each other stay apart and in order, up to the longest") {
  DiskRig rig;
  Batch records;
  Entries expected;
  for (const size_t bytes : {1, 499, 500, 501, 511, 512, 999, 1000, 1001, 65'535}) {
    records.push_back(put(std::string(bytes, '\0'), std::to_string(bytes)));
    expected.emplace_back(records.back().key(), records.back().view().body());
  }
  rig.checkpoint(records);
  CHECK(scan(rig.disk(), everything()) == expected);
  for (const auto& [key, body] : expected) CHECK(rig.disk().find(key) == body);
  CHECK_FALSE(rig.disk().find(std::string(1500, '\0')));
}

TEST_CASE("dropped long keys leave nothing behind") {
  DiskRig rig;
  const auto churn = [&](int first_round, int rounds) {
    for (int round = first_round; round < first_round + rounds; ++round) {
      for (const bool dropping : {false, true}) {
        Batch records;
        for (int i = 0; i < 50; ++i) {
          const std::string key = fmt::format("{:02}{:02}{:2000}", round, i, "");
          records.push_back(dropping ? drop(key) : put(key));
        }
        rig.checkpoint(records);
      }
    }
    return file_size(rig.directory() / "data.mdb");
  };
  const uintmax_t settled = churn(0, 4);
  CHECK(churn(4, 20) < 2 * settled);
}

TEST_CASE("a long prefix that many keys share is stored once") {
  DiskRig rig;
  Batch records;
  for (int i = 0; i < 2000; ++i) records.push_back(put(fmt::format("{:2000}{:04}", "", i)));
  rig.checkpoint(records);
  CHECK(file_size(rig.directory() / "data.mdb") < records.size() * 200);
}

TEST_CASE("a checkpoint shows when its done begins, and not before") {
  DiskRig rig;
  const Batch old_version = {put("key", "old")};
  const Batch new_version = {put("key", "new")};
  rig.checkpoint(old_version);
  const std::optional<std::string_view> held = rig.disk().find("key");

  std::string seen;
  rig.disk().checkpoint(new_version, 0, [&](const Disk::Failure&) { seen = *rig.disk().find("key"); });
  rig.await_task();
  CHECK(held == old_version[0].view().body());
  CHECK(rig.disk().find("key") == old_version[0].view().body());
  rig.run_task();
  CHECK(seen == new_version[0].view().body());
}

TEST_CASE("a visitor may read the map") {
  DiskRig rig;
  rig.checkpoint({put("a"), put(std::string(600, 'b')), put("c")});
  std::vector<size_t> remaining;
  rig.disk().scan(
      everything(),
      [&](RecordView record) {
        remaining.push_back(scan(rig.disk(), {std::string(record.key()), "z"}).size());
        return rig.disk().find(record.key()) == record.body();
      },
      Direction::forward);
  CHECK(remaining == std::vector<size_t>{3, 2, 1});
}

TEST_CASE("a checkpoint that outgrows the map fails and changes nothing, and the next try has more room") {
  DiskRig rig;
  rig.options.map_bytes = kMiB;
  rig.reopen();
  const Batch small = {put("a", "old")};
  const Batch large = {put("a", "new"), put("b", std::string(kMiB, 'v'))};
  rig.checkpoint(small);
  const std::optional<std::string_view> held = rig.disk().find("a");
  CHECK(rig.checkpoint(large) ==
        (rig.directory() / "data.mdb").string() + ": has outgrown its map of 1048576 bytes");
  CHECK_FALSE(rig.disk().find("b"));

  rig.start_checkpoint(large, 0);
  rig.await_task();
  CHECK(held == small[0].view().body());
  rig.run_task();
  CHECK(rig.disk().find("b") == large[1].view().body());
}

}  // namespace
}  // namespace gyre
