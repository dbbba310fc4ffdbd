#include "node/upkeep/compactor.h"

#include <algorithm>

#include "base/text.h"

namespace gyre {
namespace {

constexpr Duration kGiveUpCompactionAfter = 10s;

}  // namespace

Reply Compactor::answer(const Compact& compact) {
  if (!run_ || run_->id != compact.id) {
    if (run_ && !run_->ended()) {
      return Reply::failure(Outcome::unavailable,
                            "another compaction is running, or was until seconds ago. Try again later");
    }
    run_ = Run{.id = compact.id,
               .began_at = context_.now(),
               .written = context_.store.written(),
               .report = {.bytes_before = context_.store.file_bytes()}};
  }
  run_->asked_at = context_.now();
  if (run_->failure) return Reply::failure(Outcome::failed, printable(*run_->failure));
  return {.result = run_->report};
}

void Compactor::tick() {
  if (!run_) return;
  Store& store = context_.store;
  if (context_.now() >= run_->asked_at + kGiveUpCompactionAfter) {
    store.abandon_compaction();
    return run_.reset();
  }
  if (run_->ended()) return;
  if (!run_->copying) {
    run_->failure = store.fault();
    run_->copying =
        !run_->failure && sweeper_.swept_as_of() >= run_->began_at && store.hasten_checkpoint(run_->written);
    if (!run_->copying) return;
    // The data file has just taken in what was buffered, which is none of the compaction's doing.
    run_->report.bytes_before = std::max(run_->report.bytes_before, store.file_bytes());
    return store.begin_compaction();
  }
  const Store::Compacting& compacting = store.compacting();
  run_->failure = compacting.failure;
  run_->report.progress = compacting.progress;
  run_->report.done = !compacting.running && !compacting.failure;
  if (run_->report.done) run_->report.bytes_after = store.file_bytes();
}

}  // namespace gyre
