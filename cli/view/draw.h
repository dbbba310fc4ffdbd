// Turns a scene into a picture. Nothing here touches a terminal or a clock.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/view/canvas.h"
#include "cli/view/scene.h"

namespace gyre::cli {

// What the viewer, and not the cluster, decides about the picture.
struct Look {
  Size size;
  bool colour = true;
  PeerId selected = PeerId::none;
  std::string caption;
  std::string footnote;
  std::vector<std::pair<std::string, std::string>> keys;  // Each with what it does.
};

Canvas draw(const Scene& scene, const Look& look);

// The parts of the picture, for a scene that has a status. The ring's box is twice as wide as it is high.
void draw_ring(Canvas& canvas, Box box, const Scene& scene, const Look& look);
void draw_peers(Canvas& canvas, Box box, const Scene& scene, const Look& look);

}  // namespace gyre::cli
