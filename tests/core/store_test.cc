#include "storage/store.h"

#include <map>
#include <memory>
#include <ranges>
#include <set>

#include <doctest/doctest.h>

#include "base/random.h"
#include "tests/sim/memory_disk.h"

namespace gyre {
namespace {

// A store whose disk completes work only when it is told to.
struct Rig {
  explicit Rig(StoreLimits limits = {.buffer_bytes = 8 * kKiB,
                                     .log_bytes = 4 * kKiB,
                                     .slice_records = 8,
                                     .piece_bytes = 200})
      : limits(limits) {
    open();
  }

  void open() {
    due.clear();
    disk = std::make_unique<sim::MemoryDisk>(
        platter, [this](std::function<void()> done) { due.push_back(std::move(done)); });
    store = std::make_unique<Store>(*disk, limits);
  }

  void complete_one() {
    store->flush();
    if (due.empty()) return;
    std::swap(random.pick(due), due.back());
    const std::function<void()> done = std::move(due.back());
    due.pop_back();
    done();
  }

  void sync() {
    while (store->synced() < store->written()) complete_one();
  }

  void drain() {
    store->tick(Instant(3h));
    store->tick(Instant(4h));
    for (store->flush(); !due.empty(); store->flush()) complete_one();
  }

  StoreLimits limits;
  Random random{1};
  sim::Platter platter;
  std::vector<std::function<void()>> due;
  std::unique_ptr<sim::MemoryDisk> disk;
  std::unique_ptr<Store> store;
};

Record value(std::string_view key, uint64_t time, std::string_view text = "v") {
  return {stored_key(TableId::standard, key), RecordKind::value, Stamp{1, time}, text};
}

// Many of these share a leaf, and some a token.
std::string crowded_key(Random& random) {
  std::string key =
      position(TableId::standard, random.below(6) << 49 | random.below(20) | random.below(2) << 63);
  append_big(key, uint16_t{1});
  return key + static_cast<char>(random.below(3));
}

TEST_CASE("a write is shown only once it is synced") {
  Rig rig;
  const Record record = value("k", 1);
  rig.store->write(record);
  rig.store->flush();
  CHECK_FALSE(rig.store->find(record.key()));
  CHECK(rig.store->total() == Digest{});
  rig.sync();
  CHECK(rig.store->find(record.key())->value() == "v");
}

TEST_CASE("the store matches a plain map through writes, drops, checkpoints and power cuts") {
  Rig rig;
  Random& random = rig.random;
  std::map<std::string, Record> model;
  uint64_t clock = 1000;
  for (int step = 0; step < 3000; ++step) {
    for (uint64_t count = random.below(8); count > 0; --count) {
      const auto kind = random.chance(0.7) ? RecordKind::value : static_cast<RecordKind>(1 + random.below(2));
      const std::string key = crowded_key(random);
      const Stamp held = model.contains(key) ? model[key].stamp() : Stamp();
      // Half of them are above all before, as most real ones are.
      Stamp stamp{static_cast<Epoch>(1 + step / 1000),
                  random.chance(0.5) ? ++clock : clock - random.below(500), random.next()};
      if (kind == RecordKind::dropped && random.chance(0.8)) stamp = held;
      const Record record(key, kind, stamp, std::string(random.below(40), 'v'));
      rig.store->write(record);
      if (kind != RecordKind::dropped && stamp > held) model[key] = record;
      if (kind == RecordKind::dropped && stamp == held) model.erase(key);
    }
    rig.sync();
    rig.store->flush();
    if (random.chance(0.03)) {
      rig.disk->cut_power(random);
      rig.open();
    }

    if (random.chance(0.2)) rig.store->tick({});
    if (KeyRange rest = Store::kept_keys(); random.chance(0.05)) {
      while (!rest.empty()) rig.store->scrub(rest, random.below(1000) + 1);
    }

    const std::string probe = crowded_key(random);
    REQUIRE(rig.store->copy_of(probe).stamp() == (model.contains(probe) ? model[probe].stamp() : Stamp()));
    REQUIRE_FALSE((model.contains(probe) && rig.store->is_surely_newer(probe, model[probe].stamp())));
    if (random.chance(0.7)) continue;
    const auto [begin, end] =
        std::minmax({crowded_key(random).substr(0, 12 + random.below(4)), crowded_key(random)});
    const KeyRange range = random.chance(0.1) ? whole_table(TableId::standard) : KeyRange{begin, end};
    std::vector<std::string_view> expected;
    Digest sum;
    for (auto held = model.lower_bound(range.begin); held != model.lower_bound(range.end); ++held) {
      expected.push_back(held->second.view().body());
      sum += Digest::of(held->second.view());
      REQUIRE(rig.store->find(held->first)->body() == expected.back());
    }
    std::vector<std::string_view> scanned;
    rig.store->scan(range, [&](RecordView record) { return scanned.emplace_back(record.body()), true; });
    REQUIRE((scanned == expected));
    scanned.clear();
    rig.store->scan(
        range, [&](RecordView record) { return scanned.emplace_back(record.body()), true; },
        Direction::backward);
    REQUIRE(std::ranges::equal(scanned | std::views::reverse, expected));
    REQUIRE(rig.store->digest(range) == sum);

    std::string reached = range.begin;
    for (const KeyRange& part : rig.store->split(range, 4)) {
      REQUIRE(std::exchange(reached, part.end) == part.begin);
      REQUIRE((sum.entries < 2 || (part != range && !part.empty())));
    }
    REQUIRE(reached == range.end);
  }
}

TEST_CASE("a local index lacks no entry after any power cut, and has no other unless there was one") {
  for (const double power_cuts : {0.0, 0.05}) {
    Rig rig({.buffer_bytes = 32 * kKiB, .log_bytes = 8 * kKiB, .slice_records = 8});
    Random& random = rig.random;
    const HeldIndex index{TableId{2}, TableId::standard, "n"};
    Indexer indexer;
    indexer.add(index);
    rig.store->keep_indexes({index});
    for (uint64_t time = 1; time < 1500; ++time) {
      const std::string document = fmt::format(R"({{"n":[{},{}]}})", random.below(9), random.below(300));
      const Record record = value(std::to_string(random.below(200)), time, document);
      const std::optional<RecordView> held = rig.store->find(record.key());
      held&& random.chance(0.1) ? rig.store->drop(*held) : rig.store->write(record);
      rig.sync();
      rig.store->flush();
      if (random.chance(power_cuts)) {
        rig.disk->cut_power(random);
        rig.open();
      }
      if (time % 25 != 0) continue;

      std::set<std::string> expected;
      rig.store->scan(shared_keys(), [&](RecordView each) {
        for (std::string& entry : indexer.entries_of(each)) expected.insert(std::move(entry));
        return true;
      });
      std::vector<std::string> entries;
      rig.store->scan(all_entries(),
                      [&](RecordView entry) { return entries.emplace_back(entry.key()), true; });
      REQUIRE(std::ranges::includes(entries, expected));
      REQUIRE((power_cuts > 0 || entries.size() == expected.size()));
    }
    CHECK(rig.platter.log.size() < 400);
  }
}

TEST_CASE("one key's many records are compared, split and scrubbed without being read whole") {
  Rig rig({.piece_bytes = kKiB});
  const auto key = [](uint64_t n) {
    return stored_key(TableId::standard, "sensor", number_term(std::to_string(n)).value());
  };
  for (uint64_t n = 0; n < 5000; ++n) rig.store->write({key(n), RecordKind::value, {1, n + 1}, "reading"});
  rig.sync();
  rig.drain();
  rig.open();

  // Reading this one would throw.
  const Record good = rig.platter.map.at(key(2000));
  std::string bad(good.view().body());
  bad.back() ^= 1;
  rig.platter.map.at(key(2000)) = Record(RecordView(good.key(), bad));
  const KeyRange range{key(1000), key(4000)};
  CHECK(rig.store->digest(range).values == 3000);
  CHECK(rig.store->split(range, 16).size() >= 8);
  KeyRange rest = Store::kept_keys();
  rig.store->scrub(rest, 10 * kKiB);
  CHECK((rest.begin > key(0) && rest.begin < key(1000)));

  rig.platter.map.erase(key(2000));
  CHECK_THROWS_AS(rig.store->scrub(rest, kMiB), DamageError);
  CHECK_THROWS_AS(rig.open(), DamageError);
}

TEST_CASE("the log stays bounded while a few keys are overwritten") {
  Rig rig({.log_bytes = 4 * kKiB, .slice_records = 2});
  for (uint64_t time = 1; time < 5000; ++time) {
    rig.store->write(value(std::to_string(time % 7), time));
    rig.sync();
    rig.complete_one();
    REQUIRE(rig.platter.log.size() < 200);
  }
}

TEST_CASE("writes are held back, and then refused, while checkpoints are stuck") {
  Rig rig({.queue_bytes = kKiB, .buffer_bytes = 4 * kKiB});
  std::vector<std::function<void()>> stuck;
  uint64_t writes = 0;
  for (; !rig.store->backlogged(); ++writes) {
    REQUIRE(writes < 200);
    rig.store->write(value(std::to_string(writes), 1));
    const LogPosition before = rig.store->synced();
    rig.store->flush();
    if (rig.due.size() == 2) {
      stuck.push_back(rig.due.back());
      rig.due.pop_back();
    }
    if (!rig.due.empty()) std::exchange(rig.due, {}).front()();
    CHECK((rig.store->synced() > before || !stuck.empty()));
  }
  stuck.at(0)();
  rig.sync();
  CHECK(rig.store->digest(whole_table(TableId::standard)).values == writes);
}

TEST_CASE("an idle store empties its log, and then writes nothing") {
  Rig rig;
  rig.store->write(value("k", 1));
  rig.store->write_note("name", "first");
  rig.store->write_note("name", "second");
  rig.sync();
  rig.drain();
  CHECK(rig.platter.log.empty());
  rig.open();
  rig.store->write_note("other", "third");
  rig.sync();
  CHECK(rig.store->find_note("name") == "second");
  CHECK(rig.store->total().values == 1);
}

TEST_CASE("on a full disk nothing is shown as synced, reads go on, and writing resumes by itself") {
  Rig rig;
  const Record before = value("before", 1);
  const Record during = value("during", 2);
  rig.store->write(before);
  rig.sync();
  rig.platter.full = true;
  rig.store->write(during);
  for (Instant now(1h); now < Instant(1h + 5s); now += 100ms) {
    rig.store->tick(now);
    rig.complete_one();
  }
  CHECK(rig.store->fault().value().ends_with("No space left on device"));
  CHECK(rig.store->backlogged());
  CHECK(rig.store->synced() < rig.store->written());
  CHECK(rig.store->find(before.key()));
  CHECK_FALSE(rig.store->find(during.key()));

  rig.platter.full = false;
  rig.store->tick(Instant(2h));
  rig.sync();
  rig.drain();
  CHECK_FALSE(rig.store->fault());
  CHECK(rig.store->find(during.key()));
}

TEST_CASE("a record that has gone missing from the map is noticed at the next start") {
  Rig rig;
  const Record record = value("k", 1);
  rig.store->write(record);
  rig.sync();
  rig.drain();
  rig.platter.map.erase(std::string(record.key()));
  CHECK_THROWS_AS(rig.open(), DamageError);
}

TEST_CASE("a damaged record is an error, never an absent key") {
  Rig rig;
  const Record record = value("k", 1);
  rig.store->write(record);
  rig.sync();
  rig.drain();
  std::string body(record.view().body());
  body.back() ^= 1;
  rig.platter.map.find(record.key())->second = Record(RecordView(record.key(), body));
  CHECK_THROWS_AS(rig.store->find(record.key()), DamageError);
  CHECK_THROWS_AS(rig.store->scan(whole_table(TableId::standard), [](RecordView) { return true; }),
                  DamageError);
}

}  // namespace
}  // namespace gyre
