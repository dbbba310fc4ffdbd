#pragma once

#include <functional>
#include <list>
#include <utility>

#include "base/time.h"
#include "storage/disk.h"

namespace gyre {

// Tasks that wait for the log to be synced up to some position.
class SyncWaiters {
 public:
  // It is told whether that happened before its deadline.
  using Task = std::function<void(bool synced)>;

  void add(LogPosition position, Instant deadline, Task task) {
    waiters_.push_back({position, deadline, std::move(task)});
  }

  void advance(LogPosition synced, Instant now) {
    for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
      const bool due = waiter->position <= synced || waiter->deadline <= now;
      if (due) waiter->task(waiter->position <= synced);
      waiter = due ? waiters_.erase(waiter) : std::next(waiter);
    }
  }

 private:
  struct Waiter {
    LogPosition position;
    Instant deadline;
    Task task;
  };

  std::list<Waiter> waiters_;
};

}  // namespace gyre
