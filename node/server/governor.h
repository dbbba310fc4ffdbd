// Holds the process to its budget: it measures the heap, and says what may be held for now. Sanitizers bring
// their own allocators, which are not measured.
#pragma once

#include <cstdint>

#include "node/budget.h"

namespace gyre {

// For the core's thread alone.
class Governor {
 public:
  explicit Governor(const Budget& budget);

  const Budget& budget() const { return budget_; }
  // `store` may be null, and must last until it is replaced.
  void watch(const Store* store) { store_ = store; }
  // It measures again only once a few megabytes have come or gone, and is otherwise nearly free.
  const Allowance& allowance() {
    if (turnover() - measured_at_ >= kTurnoverBetweenMeasures) measure();
    return allowance_;
  }
  void tick();

 private:
  static constexpr uint64_t kTurnoverBetweenMeasures = 4 * kMiB;

  uint64_t turnover() const { return *allocated_ + *freed_; }
  void measure();

  Budget budget_;
  Allowance allowance_;
  const Store* store_ = nullptr;
  // The allocator's running totals for this thread.
  const uint64_t* allocated_;
  const uint64_t* freed_;
  uint64_t measured_at_ = 0;
};

}  // namespace gyre
