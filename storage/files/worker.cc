#include "storage/files/worker.h"

#include <exception>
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

void Worker::start(Task job, Disk::Done done) {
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
    Disk::Failure failure;
    bool damaged = false;
    try {
      job();
    } catch (const std::exception& error) {
      failure = error.what();
      damaged = dynamic_cast<const DamageError*>(&error) != nullptr;
    }
    post_([weak_done = std::weak_ptr(done_), failure = std::move(failure), damaged] {
      const std::shared_ptr<Disk::Done> done = weak_done.lock();
      if (!done) return;
      if (damaged) throw DamageError(*failure);
      std::exchange(*done, nullptr)(failure);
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
