// Keeps a scene up to date from a thread of its own, so that a slow peer never freezes the screen.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "cli/view/scene.h"

namespace gyre::cli {

class Observer {
 public:
  explicit Observer(std::function<Reply()> poll);

  Scene scene() const;
  // Adds an event of the caller's own.
  void tell(std::string text, Style style);
  void forget_events();

 private:
  mutable std::mutex mutex_;
  Scene scene_;
  std::jthread thread_;
};

}  // namespace gyre::cli
