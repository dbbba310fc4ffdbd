// Clients that use every kind of request through any machine, and the checks on what they were told.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "tests/sim/cluster.h"
#include "tests/sim/ledger.h"

namespace gyre::sim {

class Workload {
 public:
  static constexpr const char* kCartTable = "carts";

  // A few of the keys are hot, so that operations overlap. The rest are left alone for long enough that a
  // write lost in a move would be missed, and that their tombstones are purged.
  // With a partitioning, the keys are in a table of their own, which has sort keys and so can be spread.
  Workload(Cluster& cluster, size_t keys, std::optional<Partitioning> partitioning = {});

  // Writes every key once.
  void fill();
  void start(size_t clients);
  void stop() { running_ = false; }

  size_t succeeded() const { return succeeded_; }
  size_t failed() const { return failed_; }
  Duration slowest() const { return slowest_; }

  // Stops, heals the cluster, and checks all that must then be true. Returns what is not.
  std::optional<std::string> conclude();

 private:
  using Then = std::function<void(const Reply&)>;

  void act();
  void rest();
  Request choose_request();
  Request choose_for_register();
  Request choose_for_counter();
  void merge_siblings();
  Request placed(Request request) const;
  void perform(Request request, Then then);
  bool perform_on_every_key(const std::function<Request(const std::string&)>& request_for);
  std::optional<std::string> await_quiet();
  std::optional<std::string> read_everything();
  std::string fresh_value() { return fmt::format("value-{}", ++values_); }

  Cluster& cluster_;
  Random& random_ = cluster_.random;
  std::optional<Partitioning> partitioning_;
  std::vector<std::string> keys_;
  RegisterLedger registers_;
  SiblingLedger siblings_;
  std::map<std::string, std::string> loose_;  // Keys that were each written once, at consistency one.
  bool has_carts_ = false;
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
