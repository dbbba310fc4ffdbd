#include "storage/files/worker.h"

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include <pthread.h>

#include "base/assert.h"

namespace gyre {

Worker::Worker(const char* name, PostToCore post) : post_(std::move(post)), thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Worker::start(Task job, Task done) {
  GYRE_ASSERT(!*done_);
  *done_ = std::move(done);
  {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
  }
  changed_.notify_one();
}

void Worker::run() {
  while (const Task job = await_job()) {
    std::optional<std::string> failure;
    try {
      job();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    post_([weak_done = std::weak_ptr(done_), failure = std::move(failure)] {
      const std::shared_ptr<Task> done = weak_done.lock();
      if (!done) return;
      if (failure) throw StorageError(*failure);
      std::exchange(*done, nullptr)();
    });
  }
}

// Nothing, once it is time to stop.
Worker::Task Worker::await_job() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return job_ || stopping_; });
  return std::exchange(job_, nullptr);
}

}  // namespace gyre
