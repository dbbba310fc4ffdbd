// The table of peers. Below it, as room allows: a bar for each peer that is receiving data, the busiest keys
// and range, and a chart of the traffic.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/view/draw.h"

namespace gyre::cli {
namespace {

constexpr int kMostHotRows = 7;

using Rows = std::vector<const PeerRow*>;

// Where each column starts, or for numbers ends. A narrow table has no ids and bytes, and short addresses.
struct Columns {
  bool wide;
  int mark, address, id, state, share, records, bytes, requests;
};

std::string label(const PeerRow& row, bool wide) {
  constexpr std::string_view kLocal = "127.0.0.1:";
  return !wide && row.address.starts_with(kLocal) ? row.address.substr(kLocal.size()) : row.address;
}

Columns lay_out(Box box, std::span<const PeerRow> rows) {
  Columns at{.wide = box.columns >= 74, .mark = box.left + 2, .address = box.left + 4};
  int longest = 5;
  for (const PeerRow& row : rows) longest = std::max(longest, columns_of(label(row, at.wide)));
  at.id = at.address + longest + 2;
  at.state = at.id + (at.wide ? 10 : 0);
  const int extra = std::max(0, box.right() - at.state - (at.wide ? 41 : 31)) / (at.wide ? 4 : 3);
  at.share = at.state + 13 + extra;
  at.records = at.share + 10 + extra;
  at.bytes = at.records + (at.wide ? 10 + extra : 0);
  at.requests = at.bytes + 8 + extra;
  return at;
}

bool is_calm(const PeerRow& row) {
  return row.liveness == Liveness::alive && (row.role == Role::member || row.role == Role::router);
}

// As many rows as fit, in their order: first those that need attention, and then those near the selection.
Rows choose(const Scene& scene, PeerId selected, int room) {
  Rows rows;
  for (const PeerRow& row : scene.rows) rows.push_back(&row);
  const PeerRow* centre = scene.find(selected) != nullptr ? scene.find(selected) : rows.front();
  std::ranges::stable_sort(rows, {}, [&](const PeerRow* row) {
    return std::tuple(row->id != selected, is_calm(*row), std::abs(row - centre));
  });
  rows.resize(std::clamp<size_t>(room, 1, rows.size()));
  std::ranges::sort(rows);
  return rows;
}

void draw_name(Canvas& canvas, const Columns& at, int y, const PeerRow& row, Ink ink, const Look& look) {
  const bool dead = row.liveness == Liveness::dead;
  canvas.write(at.mark, y, dead && look.colour ? "○" : ink.mark(look.colour), ink.style());
  canvas.write(at.address, y, label(row, at.wide), dead ? kQuiet : kPlain);
}

void draw_row(Canvas& canvas, const Columns& at, int y, const PeerRow& row) {
  const bool dead = row.liveness == Liveness::dead;
  if (at.wide) canvas.write(at.id, y, short_id(row.id), kQuiet);
  if (row.liveness != Liveness::alive) {
    canvas.write(at.state, y, name_of(row.liveness), dead ? kBad : kWarning);
  } else {
    canvas.write(at.state, y, row.role == Role::member ? "alive" : name_of(row.role),
                 is_calm(row) ? kGood : kBusy);
  }
  const auto write_held = [&](int column, const std::string& figure) {
    const bool router = row.role == Role::router;
    canvas.write_before(column, y, router ? "-" : figure, dead || router ? kQuiet : kPlain);
  };
  write_held(at.share, format_share(row.share));
  if (dead && (row.evict_in || row.role != Role::member)) {
    const std::string fate = row.evict_in                ? "evicted in " + format_countdown(*row.evict_in)
                             : row.role == Role::evicted ? "evicted"
                                                         : std::string(name_of(row.role));
    canvas.write_before(at.requests, y, fate, kWarning);
    return;
  }
  write_held(at.records, format_count(row.report.records));
  if (at.wide) write_held(at.bytes, format_bytes(row.report.bytes));
  if (!dead) canvas.write_before(at.requests, y, format_count(row.report.requests_per_second));
}

void draw_headings(Canvas& canvas, const Columns& at, int y) {
  canvas.write(at.mark, y, "  PEER", kQuiet);
  if (at.wide) canvas.write(at.id, y, "ID", kQuiet);
  canvas.write(at.state, y, "STATE", kQuiet);
  canvas.write_before(at.share, y, "SHARE", kQuiet);
  canvas.write_before(at.records, y, "RECORDS", kQuiet);
  if (at.wide) canvas.write_before(at.bytes, y, "BYTES", kQuiet);
  canvas.write_before(at.requests, y, "REQ/S", kQuiet);
}

void draw_bar(Canvas& canvas, const Columns& at, int y, double progress, uint64_t bytes, Style style) {
  const int length = at.requests - at.id - 15;
  const int done = static_cast<int>(progress * length);
  canvas.write(canvas.write(at.id, y, repeat("━", done), style), y, repeat("─", length - done), kRule);
  canvas.write_before(at.requests - 9, y, format_progress(progress));
  canvas.write_before(at.requests, y, format_bytes(bytes), kQuiet);
}

// One bar for each receiver, or if they do not fit, one for all.
void draw_transfers(Canvas& canvas, const Columns& at, int y, int room, const Rows& receivers,
                    const Scene& scene, const Look& look) {
  canvas.write(at.address, y++, "RECEIVING", kQuiet);
  const bool each = room >= std::ssize(receivers);
  uint64_t all_bytes = 0;
  for (const PeerRow* row : receivers) {
    all_bytes += row->received_bytes;
    if (!each) continue;
    const Ink ink = scene.inks.at(row->address);
    draw_name(canvas, at, y, *row, ink, look);
    draw_bar(canvas, at, y++, row->progress, row->received_bytes, ink.style());
  }
  if (each) return;
  canvas.write(at.address, y, fmt::format("all {}", receivers.size()));
  draw_bar(canvas, at, y, move_progress(scene.rows), all_bytes, kBusy);
}

// The busiest keys, and on the last row the busiest range. The figures are drawn last, over a long key's end.
void draw_hot(Canvas& canvas, Box box, const HotSpots& hot) {
  const size_t ranges = box.rows > 2 && !hot.ranges.empty() ? 1 : 0;
  const size_t keys = std::min(box.rows - 1 - ranges, hot.keys.size());
  const auto draw_line = [&](int y, std::string_view name, const auto&... figures) {
    const std::string end = fmt::format(" {:>8} {:>8} {:>6}", figures...);
    const Style style = y == box.top ? kQuiet : kPlain;
    const int room = box.columns - columns_of(end);
    const int after = canvas.write(box.left, y, name, style);
    if (after > box.left + room)
      canvas.write(box.left + room - 1, y, "…" + repeat(" ", after - box.left - room));
    canvas.write_before(box.right(), y, end, style);
  };
  int y = box.top;
  draw_line(y++, "HOT", "READS/S", "WRITES/S", "SHARE");
  for (const auto spots : {std::span(hot.keys).first(keys), std::span(hot.ranges).first(ranges)}) {
    for (const HotSpot& spot : spots) {
      draw_line(y++, owner_of(spot.region) + ' ' + label_of(spot.region), format_count(spot.reads),
                format_count(spot.writes), format_share(spot.share));
    }
  }
}

// Time runs to the right, and the scale follows the highest sample.
void draw_traffic(Canvas& canvas, Box box, const std::deque<uint64_t>& samples) {
  constexpr auto kEighths = std::to_array<std::string_view>({" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  const auto first = samples.end() - std::clamp<ptrdiff_t>(box.columns, 1, std::ssize(samples));
  const uint64_t peak = *std::max_element(first, samples.end());
  canvas.write(box.left, box.top, "TRAFFIC", kQuiet);
  canvas.write_before(box.right(), box.top, fmt::format("peak {} req/s", format_count(peak)), kQuiet);
  const uint64_t top = peak + peak / 5 + 1;
  for (auto sample = first; sample != samples.end(); ++sample) {
    const int x = box.right() - static_cast<int>(samples.end() - sample);
    int height = std::max(1, static_cast<int>(*sample * 8 * (box.rows - 1) / top));
    for (int y = box.bottom() - 1; height > 0; --y, height -= 8) {
      canvas.write(x, y, kEighths[std::min(height, 8)], kChart);
    }
  }
}

}  // namespace

void draw_peers(Canvas& canvas, Box box, const Scene& scene, const Look& look) {
  Rows receivers;
  for (const PeerRow& row : scene.rows) {
    if (row.incoming > 0) receivers.push_back(&row);
  }
  const int count = static_cast<int>(scene.rows.size());
  const int room = box.rows - 1 - (receivers.empty() ? 0 : 3);
  const Rows rows = choose(scene, look.selected, count <= room ? count : std::max(1, room - 1));
  const Columns at = lay_out(box, scene.rows);

  int y = box.top;
  draw_headings(canvas, at, y++);
  for (const PeerRow* row : rows) {
    if (row->id == look.selected) canvas.write(box.left, y, "▸", kStrong);
    draw_name(canvas, at, y, *row, scene.inks.at(row->address), look);
    draw_row(canvas, at, y++, *row);
  }
  if (std::ssize(rows) < count) {
    const bool calm = std::ranges::all_of(scene.rows, [&](const PeerRow& row) {
      return is_calm(row) || std::ranges::binary_search(rows, &row);
    });
    canvas.write(at.address, y++,
                 fmt::format("and {} more{}", count - std::ssize(rows), calm ? ", all alive" : ""), kQuiet);
  }
  if (const int bars = box.bottom() - y - 2; bars > 0 && !receivers.empty()) {
    draw_transfers(canvas, at, y + 1, bars, receivers, scene, look);
    y += 2 + static_cast<int>(receivers.size());
  }
  const int columns = at.requests - at.address;
  const int chart_rows = 1 + std::max(2, box.rows / 6);
  // The keys leave room for the chart if there is enough for both.
  const int spare = box.bottom() - y - 1;
  const int hot_rows = std::min(kMostHotRows, spare > chart_rows + 3 ? spare - chart_rows - 1 : spare);
  if (hot_rows >= 2 && !scene.hot.keys.empty()) {
    draw_hot(canvas, {at.address, y + 1, columns, hot_rows}, scene.hot);
    y += 1 + hot_rows;
  }
  if (y + chart_rows < box.bottom())
    draw_traffic(canvas, {at.address, box.bottom() - chart_rows, columns, chart_rows}, scene.traffic);
}

}  // namespace gyre::cli
