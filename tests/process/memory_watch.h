#pragma once

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include "base/bytes.h"
#include "tests/process/harness.h"

namespace gyre::test {

// Samples what the running peers hold apart from the page cache. The system keeps no peak of that.
class MemoryWatch {
 public:
  explicit MemoryWatch(Cluster& cluster) {
    std::vector<std::string> files;
    for (const Peer* peer : cluster.running())
      files.push_back(fmt::format("/proc/{}/status", peer->job().child.pid()));
    const auto sample = [this, files] {
      for (const std::string& file : files) peak_ = std::max(peak_.load(), anonymous_bytes(file));
    };
    sample();
    REQUIRE(peak_ > 0);
    thread_ = std::jthread([sample](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) sample();
    });
  }

  // Of any one of them.
  size_t peak_bytes() const { return peak_; }

 private:
  static size_t anonymous_bytes(const std::string& file) {
    std::ifstream status(file);
    for (std::string word; status >> word && word != "RssAnon:";) continue;
    size_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes * kKiB;
  }

  std::atomic<size_t> peak_ = 0;
  std::jthread thread_;
};

}  // namespace gyre::test
