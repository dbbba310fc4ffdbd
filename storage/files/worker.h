#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "storage/files/file_disk.h"

namespace gyre {

// A thread that does one job at a time for the core.
class Worker {
 public:
  using Task = std::function<void()>;

  // `name` shows in `top` and in debuggers, and has at most 15 characters.
  Worker(const char* name, PostToCore post);
  // Finishes the job under way, whose `done` then never runs.
  ~Worker();

  // Runs `job` on the worker's thread, and then `done` on the core's, where it may start the next job.
  // `done` never leaves the core's thread, so it may own records. What `job` throws becomes its Failure,
  // except that a DamageError, which no retry can mend, is thrown in its place.
  void start(Task job, Disk::Done done);

 private:
  void run();
  Task await_job();

  PostToCore post_;
  // Empty between jobs. Posted tasks hold it weakly, since they may outlive the worker.
  const std::shared_ptr<Disk::Done> done_ = std::make_shared<Disk::Done>();

  std::mutex mutex_;  // Guards `job_` and `stopping_`.
  std::condition_variable changed_;
  Task job_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace gyre
