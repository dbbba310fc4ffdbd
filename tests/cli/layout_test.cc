#include <numeric>

#include "base/random.h"
#include "cli/layout_reports.h"
#include "cli/reports.h"
#include "cli/view/draw.h"
#include "present/json.h"
#include "present/overview.h"
#include "tests/cli/sample.h"

namespace gyre::cli {
namespace {

constexpr TableId ordered_id(uint32_t number) {
  return TableId{static_cast<uint32_t>(TableId::ordered) + number};
}
constexpr TableId kReadings = ordered_id(2);
constexpr TableId kByPrice = ordered_id(3);

// Six peers, and a range table that is cut at 'm', with a range-partitioned index.
struct Ranged : Sample {
  Ranged() : Sample(6) {
    state.tables.push_back({.id = kReadings,
                            .name = "readings",
                            .sort_key = SortKey::number,
                            .indexes = {{kByPrice, "by_price", "price", true}}});
    state.tables.push_back({kByPrice});
    state.layout.tracts = {{keys_between(kReadings, {}, "m"), {three_from(0)}},
                           {keys_between(kReadings, "m", {}), {three_from(0), three_from(3)}},
                           {whole_table(kByPrice), {three_from(3)}}};
  }

  Peers three_from(size_t first) const { return {peers[first].id, peers[first + 1].id, peers[first + 2].id}; }
  std::string label(const std::string& begin, const std::string& end) const {
    return label_of(region_of(state, {begin, end}));
  }
};

TEST_CASE("a move is carried out if the layout is its target, whatever tables have come and gone") {
  Ranged sample;
  Layout target = sample.state.layout;
  SUBCASE("a move of a range") { target.tracts[0].buckets = {sample.three_from(1)}; }
  SUBCASE("a move of the ring") { target.ring.nodes.pop_back(); }
  target.since = 2;
  sample.state.move = Move{3, target};

  const auto later = [&](const Layout& layout) {
    ClusterState now = sample.state;
    now.move.reset();
    now.layout = layout;
    now.layout.since = 9;
    now.tables.back() = {ordered_id(4), "newer"};
    now.layout.tracts.back().range = whole_table(ordered_id(4));
    return now;
  };
  CHECK(is_carried_out(sample.state, later(target)));
  CHECK_FALSE(is_carried_out(sample.state, later(sample.state.layout)));
}

TEST_CASE("a range's borders are told as the keys and values that users gave") {
  const Ranged sample;
  const auto [start, end] = whole_table(kReadings);
  const std::string key = stored_key(kReadings, "k");
  CHECK(sample.label(start, end) == "from the start");
  CHECK(sample.label(position_before(kReadings, "a\x1b"), key) == R"(from 'a\x1b', before 'k')");
  CHECK(sample.label(key, prefix_end(key)) == "'k'");
  CHECK(sample.label(prefix_end(key), end) == "after 'k'");
  CHECK(sample.label(start, prefix_end(key)) == "from the start, through 'k'");
  CHECK(sample.label(key + *number_term("-7.5"), key + text_term_prefix("x")) ==
        "from 'k' at -7.5, before 'k' at 'x'");
  CHECK(sample.label(stored_key(kByPrice, *number_term("5000"), text_term("a record")),
                     position_before(kByPrice, text_term_prefix("te"))) == "from 5000, before 'te'");
  CHECK(owner_of(region_of(sample.state, whole_table(kByPrice))) == "readings/by_price");
}

TEST_CASE("any border has a label that is safe to print") {
  const Ranged sample;
  Random random(1);
  const std::vector<char> bytes{0, 1, 2, 7, 9, 10, '\x1b', 'k', '\x80', '\xff'};
  for (int trial = 0; trial < 3000; ++trial) {
    const TableId table = random.pick(sample.state.tables).id;
    std::string begin = table_prefix(table);
    for (uint64_t left = random.next() % 16; left > 0; --left) begin += random.pick(bytes);
    const std::string label = sample.label(begin, whole_table(table).end);
    REQUIRE_MESSAGE(std::ranges::all_of(label, [](char c) { return c >= ' ' && c <= '~'; }), label);
  }
}

TEST_CASE("a pin in the default table adds no arc, and may name a peer that is gone") {
  Sample sample(5);
  const size_t arcs = Atlas(sample.status()).arcs().size();
  const KeyRange key = records_of(TableId::standard, "\xff");
  sample.state.layout.directory.pin(key, {sample.peers[0].id, PeerId{0xabcdef01ULL << 32}});
  sample.state.layout.tracts = {{key, {{sample.peers[0].id, sample.peers[1].id}}}};
  CHECK(Atlas(sample.status()).arcs().size() == arcs);
  CHECK_MENTIONS(ring_json(sample.status()),
                 R"("key_base64":"/w==","replicas":["127.0.0.1:7001","127.0.0.1:7002"],)"
                 R"("pinned_to":["127.0.0.1:7001","abcdef01"])");
}

TEST_CASE("a spread key is located in all its buckets, and one of its records in one") {
  const Ranged sample;
  const Status status = sample.status();
  const Atlas atlas(status);
  CHECK(atlas.locate("readings", "a", {}).keepers.now == sample.three_from(0));
  CHECK(atlas.locate("readings", "z", {}).keepers.now.size() == 6);
  CHECK_MENTIONS(location_report(status, atlas.locate("readings", "z", {})), "bucket 2 of 2");
  const Placement placement(sample.state);
  for (int sort = 0; sort < 20; ++sort) {
    const Location location = atlas.locate("readings", "z", std::to_string(sort));
    const Span& span = placement.span_at(stored_key(kReadings, "z", *number_term(std::to_string(sort))));
    CHECK(location.keepers.now == span.current.peers);
    CHECK(location.keepers.now == sample.three_from(3 * (location.bucket.value_or(0) - 1)));
  }
  CHECK_THROWS_WITH(atlas.locate("readings", "z", "noon"), doctest::Contains("are numbers"));
}

TEST_CASE("with ranges, shares follow the bytes and still sum to one") {
  Ranged sample;
  sample.peers[0].report.measures.tracts = {{0, 9000}, {1, 0}, {2, 1000}};
  const std::vector<PeerRow> rows = peer_rows(sample.status());
  CHECK(rows[0].share == doctest::Approx(0.3));
  CHECK(std::transform_reduce(rows.begin(), rows.end(), 0.0, std::plus(), std::mem_fn(&PeerRow::share)) ==
        doctest::Approx(1));
  CHECK_MENTIONS(ring_report(sample.status(), "readings"), "from the start, before 'm'  9.00 KB");
}

TEST_CASE("a plan says what changes, and how many bytes that moves") {
  Ranged sample;
  sample.peers[0].report.measures.tracts = {{0, 9000, position_before(kReadings, "f"), 4000}, {1, 0}, {2, 0}};
  Layout target = sample.state.layout;
  target.ring.holders[1].weight = 2.5;
  target.directory.spread(keys_between(kReadings, "m", {}), 2);
  target.tracts[0].range = keys_between(kReadings, "f", "m");
  target.tracts.insert(target.tracts.begin(), {keys_between(kReadings, {}, "f"), {sample.three_from(1)}});
  target.since = 7;
  sample.state.blueprint = Blueprint{0, target};

  const Outlook outlook = outlook_of(sample.status());
  CHECK(outlook.changes ==
        std::vector<std::string>{"The weight of 127.0.0.1:7002 goes from 1 to 2.5.",
                                 "In readings, the range from 'm' is spread over 2 buckets.",
                                 "In readings: 1 split and new replicas for 1 of 3 ranges."});
  CHECK_MENTIONS(outlook_report(sample.status()), "About 4.00 KB to move. `gyre commit 7`");
}

TEST_CASE("the peers' hot spots are added up, and a long key leaves room for its figures on the screen") {
  Ranged sample;
  const std::string key = "\x1b[2J" + std::string(500, 'k');
  for (const size_t peer : {0, 1}) {
    sample.peers[peer].report.heat = {.keys = {{stored_key(kReadings, key), 40, 10}},
                                      .ranges = {{whole_table(kReadings).begin, 50, 10}},
                                      .requests = 1000};
  }
  CHECK_MENTIONS(hot_json(sample.status()), R"("reads_per_second":80,"writes_per_second":20,"share":0.05,)");
  CHECK_MENTIONS(hot_report(sample.status()), R"(readings  '\x1b[2Jkkk)");

  Scene scene;
  scene.update({.result = sample.status()}, {});
  const Canvas canvas = draw(scene, {.size = {140, 40}});
  std::string screen;
  for (int y = 0; y < 40; ++y) screen += canvas.text(y) + '\n';
  CHECK_MENTIONS(screen, "kk…       80       20   5.0% ");
  CHECK_MENTIONS(screen, "readings from the start, before 'm'");
}

TEST_CASE("a range that several pages visit is explained once") {
  const std::string middle = position_before(kReadings, "m");
  Plan plan;
  add_plan(plan, {.visits = {{whole_table(kReadings).begin}, {middle, 4}}});
  add_plan(plan, {.visits = {{middle, 4}, {stored_key(kReadings, "x"), 1, true}}});
  CHECK_MENTIONS(plan_report(plan, {}, 0), "3: from the start; from 'm', in 4 buckets; from 'x', pinned\n");
}

}  // namespace
}  // namespace gyre::cli
