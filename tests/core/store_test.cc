// A store's writes, and what is left of them after a crash or a fault of its disk.
#include "storage/store.h"

#include <map>
#include <ranges>
#include <set>

#include <doctest/doctest.h>

#include "tests/core/store_rig.h"

namespace gyre::stores {
namespace {

// Many of these share a leaf, and some a token.
std::string crowded_key(Random& random) {
  std::string key =
      position(TableId::standard, random.below(6) << 49 | random.below(20) | random.below(2) << 63);
  append_big(key, uint16_t{1});
  return key + static_cast<char>(random.below(3));
}

// Most of these share a leaf and a token, and some are as short as keys get.
std::string skewed_key(Random& random) {
  if (random.chance(0.9)) return stored_key(kOrdered, fmt::format("user:{:06}", random.below(300)));
  return stored_key(kOrdered, std::string(random.below(3), "\0du"[random.below(3)]));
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
  SUBCASE("with pieces that grow") {
    any_key = skewed_key;
    rig.limits.piece_bytes = 50;
    rig.limits.most_pieces = 32;
    rig.open();
  }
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
}  // namespace gyre::stores
