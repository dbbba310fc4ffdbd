// A compaction's steps take turns with checkpoints, so that neither starves the other.
#include <utility>

#include "storage/store.h"

namespace gyre {

void Store::begin_compaction() {
  const bool running = disk_.compactable() != nullptr;
  compacting_ = {running, running ? 0.0 : 1.0};
  compact_after_ = written_;
}

void Store::abandon_compaction() {
  copy_is_litter_ = std::exchange(compacting_.running, false) || copy_is_litter_;
}

void Store::step_compaction() {
  if (compacting_.running && fault()) {
    compacting_.failure = fault();
    abandon_compaction();  // Its room may be what is lacking.
  }
  if (stepping_ || checkpoint_.under_way) return;
  if (std::exchange(copy_is_litter_, false)) {
    stepping_ = true;
    return disk_.compactable()->abandon([this](const Disk::Failure&) { stepping_ = false; });
  }
  if (!compacting_.running || slice_ || synced_ < compact_after_ || !hasten_checkpoint(compact_after_))
    return;
  if (std::exchange(stepped_last_, false) && checkpoint_is_due()) return;

  uint64_t bytes = 0;
  for (const auto& [table, digest] : summaries_.tables()) bytes += digest.bytes;
  stepping_ = stepped_last_ = true;
  disk_.compactable()->step(bytes, [this](const Disk::Failure& failure, std::optional<double> progress) {
    stepping_ = false;
    if (!copy_is_litter_) compacting_ = {!failure && progress, progress.value_or(1), failure};
  });
}

}  // namespace gyre
