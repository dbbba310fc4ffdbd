#include "cli/view/observer.h"

#include <utility>

namespace gyre::cli {
namespace {

constexpr Duration kGlanceInterval = 150ms;

WallTime time_of_day() { return std::chrono::time_point_cast<Duration>(WallTime::clock::now()); }

}  // namespace

Observer::Observer(std::function<Reply()> poll)
    : thread_([this, poll = std::move(poll)](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(kGlanceInterval)) {
          const Reply reply = poll();
          const std::scoped_lock lock(mutex_);
          scene_.update(reply, time_of_day());
        }
      }) {}

Scene Observer::scene() const {
  const std::scoped_lock lock(mutex_);
  return scene_;
}

void Observer::tell(std::string text, Style style) {
  const std::scoped_lock lock(mutex_);
  scene_.add({time_of_day(), std::move(text), style});
}

void Observer::forget_events() {
  const std::scoped_lock lock(mutex_);
  scene_.events.clear();
}

}  // namespace gyre::cli
