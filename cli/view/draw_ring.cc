// The ring in Braille dots, clockwise from token 0 at the top. There are more arcs than a screen can show,
// so the ring is cut into equal wedges, and each shows the arc at its middle.
//
// A wedge has the colour of its arc's successor. While data moves, the arcs that are changing hands take
// the colour of the peer that receives them, and the others fade.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "cli/view/draw.h"

namespace gyre::cli {
namespace {

// A character has two columns and four rows of dots, which makes the dots about square.
constexpr std::array<std::array<unsigned, 2>, 4> kDotBits = {
    {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}};

std::string braille(unsigned dots) {
  return {'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 0x3f))};
}

// The size of the hole, as a part of the ring's radius.
constexpr double kHole = 0.72;
constexpr unsigned kEveryOtherDot = 0x95;

struct Wedge {
  Style style;
  std::string letter;  // For a screen with no colour.
  bool faded = false;
};

Wedge wedge_for(const Span& span, const Scene& scene) {
  const auto is_up = [&](PeerId peer) { return scene.find(peer)->liveness != Liveness::dead; };
  if (!span.has_quorum(is_up)) return {.style = kBad, .letter = "!"};

  const auto is_new = [&](PeerId peer) { return !contains(span.current.peers, peer); };
  const auto receiver = std::ranges::find_if(span.next.peers, is_new);
  const PeerId peer = receiver != span.next.peers.end() ? *receiver : span.all_peers().front();
  const Ink ink = scene.inks.at(scene.find(peer)->address);
  if (span.moving()) return {{.colour = ink.style().colour, .bold = true}, ink.letter()};
  if (!is_up(peer)) return {.style = kRule, .faded = true};
  if (scene.status->state->move)
    return {.style = {.colour = ink.style().colour, .faint = true}, .faded = true};
  return {ink.style(), ink.letter()};
}

std::vector<Wedge> cut_wedges(int count, const Scene& scene) {
  std::vector<Wedge> wedges;
  for (int i = 0; i < count; ++i) {
    const auto token = static_cast<Token>((i + 0.5) / count * 0x1p64);
    wedges.push_back(wedge_for(scene.placement->span_at(position(TableId::standard, token)), scene));
  }
  return wedges;
}

void draw_centre(Canvas& canvas, Box box, const Scene& scene) {
  uint64_t bytes = 0;
  for (const PeerRow& row : scene.rows) bytes += row.report.bytes;
  int y = box.top + box.rows / 2 - 1;
  const auto write = [&](const std::string& text, Style style) {
    canvas.write(box.left + (box.columns - columns_of(text)) / 2, y++, text, style);
  };
  write(counted(scene.rows.size(), "peer", "peers"), kStrong);
  write(format_bytes(bytes), kQuiet);
  write(format_count(scene.traffic.back()) + " req/s", kQuiet);
}

}  // namespace

void draw_ring(Canvas& canvas, Box box, const Scene& scene, const Look& look) {
  // An odd count, since tokens tend to lie at powers of two and would fall in step with an even one.
  const std::vector<Wedge> wedges = cut_wedges((30 + box.rows) | 1, scene);
  const double radius = 2.0 * box.rows;
  for (int row = 0; row < box.rows; ++row) {
    for (int column = 0; column < box.columns; ++column) {
      const double left = 2 * column - radius;
      const double top = 4 * row - radius;
      const double turn = std::atan2(-(left + 1), top + 2) / (2 * std::numbers::pi) + 0.5;
      const Wedge& wedge =
          wedges[static_cast<size_t>(turn * static_cast<double>(wedges.size())) % wedges.size()];
      unsigned dots = 0;
      for (int y = 0; y < 4; ++y) {
        for (int x = 0; x < 2; ++x) {
          const double distance = std::hypot(left + x + 0.5, top + y + 0.5) / radius;
          if (distance >= kHole && distance <= 1) dots |= kDotBits[y][x];
        }
      }
      if (wedge.faded) dots &= kEveryOtherDot;
      if (dots == 0) continue;
      const bool lettered = !look.colour && std::popcount(dots) > 4;
      canvas.write(box.left + column, box.top + row, lettered ? wedge.letter : braille(dots), wedge.style);
    }
  }
  draw_centre(canvas, box, scene);
}

}  // namespace gyre::cli
