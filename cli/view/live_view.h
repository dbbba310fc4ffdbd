// The picture on the terminal, with a selection that the arrow keys move.
#pragma once

#include <optional>
#include <string>

#include "cli/view/draw.h"
#include "cli/view/terminal.h"

namespace gyre::cli {

inline constexpr Duration kFrameTime = 100ms;

class LiveView {
 public:
  // Shows one frame, and returns the keys pressed meanwhile, or nothing if the user wants to quit.
  std::optional<std::string> show(const Scene& scene);

  Look look;

 private:
  Terminal terminal_;
};

}  // namespace gyre::cli
