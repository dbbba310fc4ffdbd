#include "node/server/governor.h"

#ifdef GYRE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

#include "base/assert.h"

namespace gyre {
namespace {

constexpr uint64_t kTurnoverOfABusyTick = 256 * kKiB;

#ifdef GYRE_JEMALLOC

template <class Figure>
Figure heap_figure(const char* name) {
  Figure figure{};
  size_t size = sizeof figure;
  const int error = mallctl(name, static_cast<void*>(&figure), &size, nullptr, 0);
  GYRE_ASSERT(error == 0);
  return figure;
}

const uint64_t* running_total(const char* name) { return heap_figure<const uint64_t*>(name); }

// Free pages are kept until they are in the way, since a large value would otherwise fault in each anew.
HeapUse measure_heap(size_t most_resident) {
  static_assert(MALLCTL_ARENAS_ALL == 4096);
  uint64_t refresh = 1;
  mallctl("epoch", nullptr, nullptr, &refresh, sizeof refresh);
  if (heap_figure<size_t>("stats.resident") > most_resident)
    mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);
  const auto own = heap_figure<size_t>("stats.metadata");
  return {own + heap_figure<size_t>("stats.allocated"), own + heap_figure<size_t>("stats.active")};
}

#else

const uint64_t* running_total(const char*) {
  static constexpr uint64_t kNothing = 0;
  return &kNothing;
}

HeapUse measure_heap(size_t) { return {}; }

#endif

}  // namespace

Governor::Governor(const Budget& budget)
    : budget_(budget),
      allowance_(budget.allowance()),
      allocated_(running_total("thread.allocatedp")),
      freed_(running_total("thread.deallocatedp")) {}

// While memory is scarce, what frees it may be another thread.
void Governor::tick() {
  if (allowance_.scarce || turnover() - measured_at_ >= kTurnoverOfABusyTick) measure();
}

void Governor::measure() {
  measured_at_ = turnover();
  allowance_ = budget_.allowance(measure_heap(budget_.resident_bytes()),
                                 store_ != nullptr ? store_->buffered_bytes() : 0);
}

}  // namespace gyre
