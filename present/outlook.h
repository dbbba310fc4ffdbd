// What a move will do, for the operator who is to commit it or is waiting for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/status.h"

namespace gyre {

struct Outlook {
  std::optional<Epoch> plan;  // The number to commit. Nothing if the move is running, or there is none.
  bool running = false;
  std::vector<std::string> changes;  // Printable sentences.
  Forecast forecast;
  bool measured = false;  // If not, the forecast lacks the bytes of some ranges.
};

// That of the running move, or else of the blueprint. With neither, nothing changes.
Outlook outlook_of(const Status& status);

}  // namespace gyre
