#include "cli/view/draw.h"

#include <algorithm>
#include <span>

#include <fmt/chrono.h>

#include "cli/reports.h"

namespace gyre::cli {
namespace {

constexpr int kMargin = 1;
constexpr int kLeastPeerColumns = 44;
constexpr int kMostPeerColumns = 84;
constexpr int kLeastRingRows = 9;

struct Line {
  std::string text;
  Style style;
};

Line verdict(const Scene& scene) {
  if (!scene.trouble.empty()) return {"no answer", kBad};
  if (!scene.status) return {"connecting", kQuiet};
  if (scene.status->share_without_quorum > 0) return {"quorum lost", kBad};
  if (!scene.status->settled) return {activity(*scene.status), kBusy};
  const auto dead = std::ranges::count(scene.rows, Liveness::dead, &PeerRow::liveness);
  if (dead > 0) return {counted(dead, "peer", "peers") + " dead", kWarning};
  return {activity(*scene.status), scene.status->staged ? kBusy : kGood};
}

void draw_header(Canvas& canvas, const Scene& scene) {
  const int start = canvas.write(kMargin, 0, "gyre", kStrong) + 2;
  const Line line = verdict(scene);
  const int end = canvas.write_before(canvas.size().columns - kMargin, 0, " ● " + line.text, line.style);
  if (!scene.status) return;
  const ClusterState& state = *scene.status->state;
  const std::string facts =
      fmt::format("cluster {} · epoch {} · {}", to_string(state.cluster).substr(0, 8), state.epoch,
                  counted(state.layout.ring.replicas, "replica", "replicas"));
  if (start + columns_of(facts) <= end) canvas.write(start, 0, facts, kQuiet);
}

void draw_body(Canvas& canvas, Box box, const Scene& scene, const Look& look) {
  const int gap = box.columns >= 100 ? 5 : 2;
  const int spare = box.columns - gap - std::max(kLeastPeerColumns, box.columns / 2);
  if (const int ring_rows = std::min(box.rows, spare / 2); ring_rows >= kLeastRingRows) {
    const int ring_columns = 2 * ring_rows;
    const int left = box.left + std::max(1, (box.columns - ring_columns - gap - kMostPeerColumns) / 2);
    draw_ring(canvas, {left, box.top + (box.rows - ring_rows) / 2, ring_columns, ring_rows}, scene, look);
    box.columns = box.right() - (left + ring_columns + gap);
    box.left = left + ring_columns + gap;
  }
  box.columns = std::min(box.columns, kMostPeerColumns);
  draw_peers(canvas, box, scene, look);
}

std::vector<Line> notices(const Scene& scene, const Look& look) {
  std::vector<Line> lines;
  const auto add = [&](std::string_view text, Style style) {
    for (std::string& line : wrap(text, look.size.columns - 2 * kMargin))
      lines.push_back({std::move(line), style});
  };
  add(look.caption, kStrong);
  add(scene.trouble, kBad);
  if (scene.status && scene.trouble.empty()) {
    for (const std::string& note : scene.status->notes) add(note, kWarning);
    if (scene.status->staged) add(kStagedAdvice, kBusy);
  }
  return lines;
}

void draw_messages(Canvas& canvas, Box box, std::span<const Line> notices, const std::deque<Event>& events) {
  int y = box.top;
  for (const Line& line : notices.first(std::min<size_t>(notices.size(), box.rows))) {
    canvas.write(box.left, y++, line.text, line.style);
  }
  const auto shown = std::min<ptrdiff_t>(std::ssize(events), box.bottom() - y);
  for (auto event = events.end() - shown; event != events.end(); ++event, ++y) {
    const std::tm time = fmt::localtime(std::chrono::system_clock::to_time_t(event->time));
    canvas.write(canvas.write(box.left, y, fmt::format("{:%T}  ", time), kQuiet), y, event->text,
                 event->style);
  }
}

void draw_footer(Canvas& canvas, const Look& look) {
  const int y = look.size.rows - 1;
  int x = kMargin;
  for (const auto& [key, action] : look.keys) {
    x = canvas.write(canvas.write(x, y, key, kStrong) + 1, y, action, kQuiet) + 2;
  }
  const int end = look.size.columns - kMargin;
  if (x + columns_of(look.footnote) <= end) canvas.write_before(end, y, look.footnote, kQuiet);
}

}  // namespace

Canvas draw(const Scene& scene, const Look& look) {
  Canvas canvas(look.size);
  const int columns = look.size.columns - 2 * kMargin;
  const std::vector<Line> lines = notices(scene, look);
  const int wanted = std::max(look.size.rows / 5 + 1, static_cast<int>(lines.size()) + 1);
  const int message_rows = std::min(wanted, look.size.rows * 2 / 5);
  const Box messages{kMargin, look.size.rows - 1 - message_rows, columns, message_rows};
  const Box body{kMargin, 2, columns, messages.top - 3};

  draw_header(canvas, scene);
  for (const int y : {body.top - 1, body.bottom()}) canvas.write(kMargin, y, repeat("─", columns), kRule);
  if (scene.status && body.rows > 2) draw_body(canvas, body, scene, look);
  draw_messages(canvas, messages, lines, scene.events);
  draw_footer(canvas, look);
  return canvas;
}

}  // namespace gyre::cli
