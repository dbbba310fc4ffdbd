// The summaries of a store's pieces, and what is answered from them.
#include <ranges>

#include <doctest/doctest.h>

#include "node/upkeep/piece_walk.h"
#include "tests/core/store_rig.h"

namespace gyre::stores {
namespace {

size_t summaries_on(const sim::Platter& platter) {
  return static_cast<size_t>(std::ranges::count(platter.map | std::views::keys, TableId::local, table_at));
}

TEST_CASE("a leaf of any size is checkpointed a few pieces at a time, and its pieces outlast a restart") {
  Rig rig({.slice_records = 12, .piece_bytes = kKiB});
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

TEST_CASE("pieces stay few however the data grows, also where nothing is written any more") {
  constexpr size_t kMost = 40;
  Rig rig({.buffer_bytes = 8 * kKiB, .slice_records = 20, .piece_bytes = 100, .most_pieces = kMost});
  Digest expected;
  for (uint64_t n = 0; n < 6000;) {
    for (int count = 0; count < 20; ++count) {
      const Record record = user(n++, 1);
      expected += Digest::of(record.view());
      rig.store->write(record);
    }
    rig.sync();
    rig.store->tick(Instant(1h));
    rig.store->flush();
    if (rig.random.chance(0.05)) {
      rig.disk->cut_power(rig.random);
      rig.open();
    }
    REQUIRE(rig.store->summaries().pieces() <= kMost + 1);
    REQUIRE(summaries_on(rig.platter) <= kMost + 1);
  }
  CHECK(rig.store->summaries().pieces() > kMost / 8);
  for (KeyRange rest = Store::kept_keys(); !rest.empty();) rig.store->scrub(rest, kKiB);
  CHECK(rig.store->digest(shared_keys()) == expected);
}

}  // namespace
}  // namespace gyre::stores
