// Someone who keeps changing where the keys lie: pins, spreads, weights and range sizes, and spells of manual
// rebalancing with their plans, commits and cancels.
#pragma once

#include <optional>
#include <string>

#include "tests/sim/cluster.h"

namespace gyre::sim {

class Operator {
 public:
  explicit Operator(Cluster& cluster) : cluster_(cluster) {}

  // Neither waits for its answer.
  void rearrange();
  // Nothing, unless rebalancing is manual.
  void attend();
  // In a cluster that has healed.
  std::optional<std::string> restore_automatic();

 private:
  void order(Action action, std::string_view what, const std::string& table = "default");
  std::string some_key(const Table& table);

  Cluster& cluster_;
  Random& random_ = cluster_.random;
};

}  // namespace gyre::sim
