// Clients that put, get, delete and scan through any machine, and the histories that they see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "tests/sim/checker.h"
#include "tests/sim/cluster.h"

namespace gyre::sim {

class Workload {
 public:
  // A few of the keys are hot, so that operations overlap. The rest are left alone for long enough that a
  // write lost in a move would be missed.
  Workload(Cluster& cluster, size_t keys);

  // Writes every key once.
  void fill();
  void start(size_t clients);
  void stop() { running_ = false; }

  size_t succeeded() const { return succeeded_; }
  size_t failed() const { return failed_; }
  Duration slowest() const { return slowest_; }

  // Stops, heals the cluster, and checks all that must then be true. Returns what is not.
  std::optional<std::string> conclude();

  std::vector<Machine*> gateways;  // The machines that clients use. Empty for all that are running.
  Duration longest_pause = 60ms;

 private:
  using Then = std::function<void()>;

  void act();
  std::string choose_key();
  void perform(Request request, Then then);
  void record(const Request& request, const Reply& reply, uint64_t called);
  void record_page(const Scan& scan, const Page& page, uint64_t called);
  bool perform_on_every_key(const std::function<Request(const std::string&)>& request_for);
  Put fresh_put(const std::string& key);

  Cluster& cluster_;
  std::vector<std::string> keys_;
  std::map<std::string, History> histories_;  // By stored key.
  std::string cursor_;
  uint64_t clock_ = 0;
  uint64_t values_ = 0;
  bool running_ = false;
  size_t in_flight_ = 0;
  size_t succeeded_ = 0;
  size_t failed_ = 0;
  Duration slowest_{};
  std::optional<std::string> fault_;
};

}  // namespace gyre::sim
