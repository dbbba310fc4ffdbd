#include <set>

#include "base/text.h"
#include "cli/view/draw.h"
#include "tests/cli/sample.h"

namespace gyre::cli {
namespace {

Scene scene_of(const Sample& sample) {
  Scene scene;
  scene.update({.result = sample.status()}, {});
  return scene;
}

std::string picture(const Scene& scene, const Look& look = {}) {
  const Canvas canvas = draw(scene, look);
  std::string text;
  for (int y = 0; y < look.size.rows; ++y) text += canvas.text(y) + '\n';
  return text;
}

// How many of the ring's cells have each colour, among those that pass `test`.
std::multiset<int> ring_colours(const Scene& scene, const auto& test) {
  Canvas canvas({60, 30});
  draw_ring(canvas, {0, 0, 60, 30}, scene, {});
  std::multiset<int> colours;
  for (int y = 0; y < 30; ++y) {
    for (int x = 0; x < 60; ++x) {
      const Cell& cell = canvas.at(x, y);
      if (cell.glyph.starts_with('\xe2') && test(cell.style)) colours.insert(cell.style.colour);
    }
  }
  return colours;
}

TEST_CASE("a small screen shows every peer, the countdown, the move and the notes") {
  Sample sample(5);
  sample.begin_join(0.5);
  sample.peers[2].liveness = Liveness::dead;
  sample.peers[2].evict_in = 8s;
  sample.notes = {std::string(70, 'x') + " wraps around"};
  const std::string text = picture(scene_of(sample));
  for (const char* part : {"7001", "7006", "1,234", "89", "joining", "evicted in 8s", "50%", "around"}) {
    CHECK_MENTIONS(text, part);
  }
  CHECK_MENTIONS(text, format_share(shares(sample.state.layout.ring).begin()->second));
}

TEST_CASE("the ring shows each peer's colour, and in a move the receiver's arcs stand out") {
  Sample sample(5);
  const auto calm = ring_colours(scene_of(sample), [](Style style) { return !style.bold; });
  for (size_t number = 0; number < 5; ++number)
    CHECK(calm.count(Ink{number}.style().colour) > calm.size() / 10);

  sample.begin_join(0);
  const auto moving = ring_colours(scene_of(sample), [](Style style) { return style.bold; });
  CHECK(moving.size() > calm.size() / 4);
  CHECK(moving.count(Ink{5}.style().colour) == moving.size());
}

TEST_CASE("arcs with no quorum are red") {
  Sample sample(5);
  const auto is_red = [](Style style) { return style == kBad; };
  sample.peers[0].liveness = Liveness::dead;
  CHECK(ring_colours(scene_of(sample), is_red).empty());
  sample.peers[1].liveness = Liveness::dead;
  CHECK_FALSE(ring_colours(scene_of(sample), is_red).empty());
}

TEST_CASE("when peers do not fit, those in trouble and the selected one stay in view") {
  Sample sample(30);
  sample.peers[29].liveness = Liveness::dead;
  const Scene scene = scene_of(sample);
  const std::string small = picture(scene, {.selected = sample.peers[19].id});
  for (const char* part : {"7030", "7020", "more, all alive"}) CHECK_MENTIONS(small, part);

  const std::string large = picture(scene, {.size = {160, 50}});
  for (const PeerStatus& peer : sample.peers) CHECK_MENTIONS(large, peer.address);
}

TEST_CASE("a picture fills a screen of any size exactly") {
  Sample sample(7);
  sample.begin_join(1);
  sample.notes = {std::string(500, 'x')};
  for (const Scene& scene : {Scene{}, scene_of(sample)}) {
    for (const int columns : {1, 2, 20, 50, 70, 80, 300}) {
      for (const int rows : {1, 2, 5, 9, 12, 24, 90}) {
        CHECK(columns_of(picture(scene, {.size = {columns, rows}})) == (columns + 1) * rows);
      }
    }
  }
}

TEST_CASE("without colour, letters tell the peers apart") {
  const Canvas canvas = draw(scene_of(Sample(5)), {.colour = false});
  std::string screen;
  for (int y = 0; y < canvas.size().rows; ++y) screen += canvas.styled_text(y, false);
  CHECK(screen.find("38;5") == std::string::npos);
  CHECK_MENTIONS(screen, "e 7005");
}

TEST_CASE("no control character reaches the screen") {
  Canvas canvas({12, 1});
  canvas.write(0, 0, "a\x1b[H\nb");
  CHECK(canvas.text(0) == "a\\x1b[H b   ");
}

TEST_CASE("changes become events, a lagging peer's status is ignored, and peers keep their colours") {
  Sample sample(4);
  Scene scene = scene_of(sample);
  const Status old = sample.status();
  sample.peers[1].liveness = Liveness::dead;
  sample.begin_join(0);
  sample.peers.back().address = "127.0.0.1:7000";
  scene.update({.result = sample.status()}, {});
  scene.update({.result = old}, {});
  scene.update(Reply::failure(Outcome::unavailable, "nobody answers"), {});

  const std::string text = picture(scene, {.size = {80, 40}});
  for (const char* part : {"7002 is dead", "7000 is joining", "new replica", "nobody answers"})
    CHECK_MENTIONS(text, part);
  CHECK(scene.rows.size() == 5);
  CHECK(scene.inks.at("127.0.0.1:7001").number == 0);
}

}  // namespace
}  // namespace gyre::cli
