#include "cli/view/live_view.h"

#include <algorithm>

namespace gyre::cli {

std::optional<std::string> LiveView::show(const Scene& scene) {
  look.size = Terminal::size();
  look.colour = terminal_.colour();
  terminal_.show(draw(scene, look));

  std::string keys = terminal_.read_keys(kFrameTime);
  if (interrupted() || keys.find('q') != std::string::npos) return std::nullopt;
  const ptrdiff_t steps = std::ranges::count(keys, kDown) - std::ranges::count(keys, kUp);
  if (steps != 0 && !scene.rows.empty()) {
    const PeerRow* selected = scene.find(look.selected);
    const ptrdiff_t index = selected != nullptr ? selected - scene.rows.data() + steps : 0;
    look.selected = scene.rows[std::clamp<ptrdiff_t>(index, 0, std::ssize(scene.rows) - 1)].id;
  }
  return keys;
}

}  // namespace gyre::cli
