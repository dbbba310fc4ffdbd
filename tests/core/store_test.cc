#include "storage/store.h"

#include <map>
#include <memory>
#include <ranges>
#include <set>

#include <doctest/doctest.h>

#include "base/random.h"
#include "node/upkeep/piece_walk.h"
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

constexpr auto kOrdered = TableId{static_cast<uint32_t>(TableId::ordered) + 2};

// Most of these share a leaf and a token, and some are as short as keys get.
std::string skewed_key(Random& random) {
  if (random.chance(0.9)) return stored_key(kOrdered, fmt::format("user:{:06}", random.below(300)));
  return stored_key(kOrdered, std::string(random.below(3), "\0du"[random.below(3)]));
}

Record user(uint64_t number, uint64_t time, const Lifetime& lifetime = {}) {
  return {
      stored_key(kOrdered, fmt::format("user:{:06}", number)), RecordKind::value, {1, time}, "v", lifetime};
}

size_t summaries_on(const sim::Platter& platter) {
  return static_cast<size_t>(std::ranges::count(platter.map | std::views::keys, TableId::local, table_at));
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

using Model = std::map<std::string, Record>;

void check_range(Store& store, const Model& model, const KeyRange& range, Salts salts) {
  std::vector<std::string_view> keys;
  std::vector<std::string_view> expected;
  Digest sum;
  Digest salted;
  WallTime first_expiry = kNeverExpires;
  for (auto held = model.lower_bound(range.begin); held != model.lower_bound(range.end); ++held) {
    const RecordView record = held->second.view();
    keys.push_back(record.key());
    expected.push_back(record.body());
    sum += Digest::of(record);
    if (salts.cover(record.key())) salted += Digest::of(record);
    first_expiry = std::min(first_expiry, record.expires());
    REQUIRE(store.find(held->first)->body() == expected.back());
  }
  std::vector<std::string_view> scanned;
  const auto collect = [&](RecordView record) { return scanned.emplace_back(record.body()), true; };
  store.scan(range, collect);
  REQUIRE((scanned == expected));
  scanned.clear();
  store.scan(range, collect, Direction::backward);
  REQUIRE(std::ranges::equal(scanned | std::views::reverse, expected));
  REQUIRE(store.digest(range) == sum);
  REQUIRE(store.digest(Scope{range, salts}).value_or(salted) == salted);
  const auto expires_in_time = [&](std::string_view, const Summary& summary) {
    return summary.first_expiry <= first_expiry;
  };
  REQUIRE((keys.empty() || store.summaries().first(range, expires_in_time)));

  std::string reached = range.begin;
  for (const KeyRange& part : store.split(range, 4)) {
    REQUIRE(std::exchange(reached, part.end) == part.begin);
    REQUIRE((sum.entries < 2 || (part != range && !part.empty())));
  }
  REQUIRE(reached == range.end);

  const std::optional<std::string> median = store.median(range);
  REQUIRE(median.has_value() == (keys.size() > 1));
  if (!median) return;
  REQUIRE(std::ranges::binary_search(keys.begin() + 1, keys.end(), *median));
  REQUIRE((*median == keys[1] || store.digest(KeyRange{range.begin, *median}).bytes <= sum.bytes / 2));
  REQUIRE(store.digest(KeyRange{range.begin, position_after(*median)}).bytes > sum.bytes / 2);
}

TEST_CASE("the store matches a plain map through writes, drops, checkpoints and power cuts") {
  Rig rig;
  Random& random = rig.random;
  std::string (*any_key)(Random&) = crowded_key;
  SUBCASE("in a hashed table") {}
  SUBCASE("in a range table") { any_key = skewed_key; }
  const auto any_position = [&] { return any_key(random).substr(0, 4 + random.below(14)); };
  Model model;
  uint64_t clock = 1000;
  for (int step = 0; step < 3000; ++step) {
    // It fills and empties by turns, so that pieces are cut and joined.
    const double drops = step / 250 % 2 == 0 ? 0.1 : 0.9;
    for (uint64_t count = random.below(8); count > 0; --count) {
      const auto kind = random.chance(drops) ? RecordKind::dropped : static_cast<RecordKind>(random.below(2));
      const std::string key = any_key(random);
      const Stamp held = model.contains(key) ? model[key].stamp() : Stamp();
      // Half of them are above all before, as most real ones are.
      Stamp stamp{static_cast<Epoch>(1 + step / 1000),
                  random.chance(0.5) ? ++clock : clock - random.below(500), random.next()};
      if (kind == RecordKind::dropped && random.chance(0.9)) stamp = held;
      const Lifetime lifetime{random.chance(0.1) ? wall_time_of(random.below(1000)) : kNeverExpires};
      const Record record(key, kind, stamp, std::string(random.below(40), 'v'), lifetime);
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

    if (random.chance(0.2)) rig.store->tick(Instant(step * 10s));
    if (random.chance(0.05)) rig.store->keep_border(any_position());
    if (random.chance(0.05)) rig.store->review_expiry(any_position());
    if (KeyRange rest = Store::kept_keys(); random.chance(0.05)) {
      while (!rest.empty()) rig.store->scrub(rest, random.below(1000) + 1);
    }

    const std::string probe = any_key(random);
    REQUIRE(rig.store->copy_of(probe).stamp() == (model.contains(probe) ? model[probe].stamp() : Stamp()));
    REQUIRE(rig.store->highest() >= rig.store->copy_of(probe).stamp());
    const std::optional<RecordView> peeked = rig.store->peek(std::array<std::string_view, 1>{probe}).front();
    REQUIRE((peeked ? peeked->bears(model.at(probe).stamp()) : !model.contains(probe)));
    if (random.chance(0.7)) continue;
    const auto [begin, end] = std::minmax({any_position(), random.chance(0.3) ? any_position() : probe});
    check_range(*rig.store, model, random.chance(0.1) ? shared_keys() : KeyRange{begin, end},
                {random.next()});
  }
}

TEST_CASE("a leaf of any size is checkpointed a few pieces at a time, and its pieces outlast a restart") {
  Rig rig({.slice_records = 50, .piece_bytes = kKiB});
  for (uint64_t n = 0; n < 3000; ++n) rig.store->write(user(n, 1));
  rig.sync();
  rig.store->hasten_checkpoint(rig.store->synced());
  for (size_t stored = 0; !rig.platter.log.empty(); stored = rig.platter.map.size()) {
    rig.complete_one();
    REQUIRE(rig.platter.map.size() - stored < 200);
  }
  const KeyRange range{std::string(user(1234, 1).key()), std::string(user(2345, 1).key())};
  const KeyRange piece = rig.store->summaries().at(range.begin).range;
  rig.open();
  CHECK(rig.store->summaries().at(range.begin).range == piece);
  CHECK(rig.store->summaries().at(range.begin).summary.digest.bytes < 2 * kKiB);

  rig.store->keep_border(range.begin);
  rig.store->keep_border(range.end);
  rig.platter.map.clear();  // So that an answer cannot come from reading.
  CHECK(rig.store->digest(range).values == 1111);
}

TEST_CASE("only the piece with an expiring record shows that it has one") {
  Rig rig({.piece_bytes = kKiB});
  for (uint64_t n = 0; n < 2000; ++n) rig.store->write(user(n, 1));
  rig.sync();
  rig.drain();
  const Record mortal = user(700, 2, {wall_time_of(5)});
  rig.store->write(mortal);
  rig.sync();
  rig.drain();
  rig.open();
  uint64_t to_read = 0;
  rig.store->summaries().first(shared_keys(), [&](std::string_view, const Summary& summary) {
    to_read += summary.first_expiry == wall_time_of(5) ? summary.digest.bytes : 0;
    return false;
  });
  CHECK((to_read > 0 && to_read < 2 * kKiB));

  rig.store->write(user(700, 3));
  rig.sync();
  rig.store->review_expiry(mortal.key());
  CHECK_FALSE(rig.store->summaries().anything_expires());
}

TEST_CASE("pieces are joined as they shrink, and an emptied table leaves nothing behind") {
  Rig rig({.slice_records = 50, .piece_bytes = kKiB});
  const auto drop_all_but_each = [&](uint64_t kept) {
    for (uint64_t n = 1; n < 2000; ++n) {
      if (n % kept != 0) rig.store->drop(user(n, 1).view());
    }
    rig.sync();
    rig.drain();
  };
  for (uint64_t n = 1; n < 2000; ++n) rig.store->write(user(n, 1));
  rig.sync();
  rig.drain();
  CHECK(summaries_on(rig.platter) > 50);
  drop_all_but_each(50);
  CHECK(summaries_on(rig.platter) < 5);
  drop_all_but_each(2000);
  CHECK(rig.platter.map.empty());
  CHECK(rig.store->summaries().tables().empty());
}

TEST_CASE("a border is kept only for as long as it is asked for") {
  Rig rig({.slice_records = 50, .piece_bytes = kKiB});
  for (uint64_t n = 0; n < 500; ++n) rig.store->write(user(n, 1));
  rig.sync();
  rig.drain();
  const std::string wanted(user(100, 1).key());
  const std::string former(user(300, 1).key());
  rig.store->keep_border(former);
  for (const Instant now : {Instant(5h), Instant(6h)}) {
    rig.store->keep_border(wanted);
    rig.store->tick(now);
  }
  for (uint64_t n = 0; n < 500; ++n) {
    if (n % 100 != 0) rig.store->drop(user(n, 1).view());
  }
  rig.sync();
  rig.drain();
  CHECK(rig.store->summaries().at(wanted).range.begin == wanted);
  CHECK(rig.store->summaries().at(former).range.begin == wanted);
}

TEST_CASE("a walk tries only a few pieces at each step, and misses none") {
  Rig rig({.piece_bytes = kKiB});
  for (uint64_t n = 0; n < 2000; ++n) rig.store->write(value(std::to_string(n), 1));
  rig.sync();
  rig.drain();
  uint64_t entries = 0;
  PieceWalk walk(*rig.store);
  for (walk.begin(); !walk.done();) {
    size_t tried = 0;
    const auto has_work = [&](TableId, const Summary& summary) {
      ++tried;
      entries += summary.digest.entries;
      return false;
    };
    const PieceWalk::Step step = walk.step(kKiB, has_work, [](RecordView) {});
    REQUIRE(tried <= 16);
    REQUIRE(step.bytes >= tried);
  }
  CHECK(entries == 2000);
}

TEST_CASE("a replay does not bring back a version that lost to one since dropped") {
  Rig rig({.slice_records = 1});
  const Record winner = value("k", 2);
  rig.store->write(winner);
  rig.sync();
  rig.drain();
  rig.open();
  // The first is in a later leaf, and keeps the log.
  for (const Record& record : {user(1, 1), value("k", 1)}) rig.store->write(record);
  rig.store->drop(winner.view());
  rig.sync();
  rig.store->hasten_checkpoint(rig.store->synced());
  rig.complete_one();
  REQUIRE_FALSE(rig.platter.map.contains(winner.key()));
  REQUIRE_FALSE(rig.platter.log.empty());
  rig.open();
  CHECK_FALSE(rig.store->find(winner.key()));
}

TEST_CASE("the log stays bounded while ascending keys come as fast as checkpoints take them") {
  Rig rig({.buffer_bytes = 32 * kKiB, .log_bytes = 8 * kKiB, .slice_records = 4, .piece_bytes = 100});
  for (uint64_t n = 0; n < 5000;) {
    for (int count = 0; count < 10; ++count) rig.store->write(user(n++, 1));
    rig.sync();
    REQUIRE(rig.platter.log.size() < 100);
  }
}

TEST_CASE("a large range gives its digest by salt after some calls, however fast it grows") {
  Rig rig({.piece_bytes = 200});
  const Scope scope{whole_table(kOrdered), salts_of(1, 4)};
  Digest expected;
  uint64_t written = 0;
  const auto grow = [&](uint64_t count) {
    for (; count > 0; --count) {
      const Record record = user(written++, 1);
      if (scope.salts.cover(record.key())) expected += Digest::of(record.view());
      rig.store->write(record);
    }
    rig.sync();
    rig.drain();
  };
  grow(1000);
  size_t refusals = 0;
  for (; !rig.store->digest(scope); grow(200)) REQUIRE(++refusals < 30);
  CHECK(refusals > 5);
  grow(200);
  CHECK(rig.store->digest(scope) == expected);

  rig.store->tick(Instant(5h));
  rig.store->tick(Instant(6h));
  CHECK_FALSE(rig.store->summaries().follows_salts());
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

TEST_CASE("a checkpoint that cuts a stored piece does not hide a record that is missing from it") {
  Rig rig({.piece_bytes = kKiB});
  for (uint64_t n = 0; n < 500; ++n) rig.store->write(user(n, 1));
  rig.sync();
  rig.drain();
  const KeyRange piece = rig.store->summaries().at(user(250, 1).key()).range;
  const auto first = rig.platter.map.lower_bound(piece.begin);
  rig.store->keep_border(std::next(first)->first);
  rig.store->drop(first->second.view());
  rig.sync();
  rig.platter.map.erase(std::prev(rig.platter.map.lower_bound(piece.end)));
  CHECK_THROWS_AS(rig.drain(), DamageError);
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
