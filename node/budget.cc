#include "node/budget.h"

#include <algorithm>

#include "storage/store.h"
#include "wire/framing.h"

namespace gyre {
namespace {

constexpr size_t kDirtyPageBytes = 4 * kKiB;  // LMDB keeps them for reuse, and so for good.
constexpr size_t kCopiesOfARequest = 4;       // As it came, as a record, and in frames to the replicas.
constexpr size_t kLeanBytes = kMiB;           // Still enough for thousands of small requests.
constexpr size_t kLeanBufferBytes = 8 * kMiB;

size_t less_by(size_t bytes, size_t taken) { return bytes - std::min(bytes, taken); }

}  // namespace

size_t Budget::shared_bytes() const {
  return bytes_ - program_bytes() - reserve_bytes() - slack_bytes() - summary_bytes() - checkpoint_bytes();
}

StoreLimits Budget::store_limits() const {
  StoreLimits limits;
  limits.queue_bytes = bytes_ / 8;
  limits.buffer_bytes = shared_bytes();
  limits.slice_records = std::min(limits.slice_records, checkpoint_bytes() / kDirtyPageBytes);
  limits.most_pieces = summary_bytes() / Summaries::kBytesForEachPiece;
  return limits;
}

Allowance Budget::allowance(const HeapUse& heap, size_t buffered_bytes) const {
  const size_t usable = bytes_ - reserve_bytes() - slack_bytes();
  const size_t used = std::max(heap.live_bytes, less_by(heap.touched_bytes, slack_bytes()));
  const size_t spare = less_by(usable, used);
  // The buffer stops short, so that the others can begin to grow before it has given way.
  const size_t for_buffer = less_by(buffered_bytes + usable, used + bytes_ / 32);
  return {.request_bytes = std::clamp(spare / kCopiesOfARequest, kLeanBytes, bytes_ / 8),
          .frame_bytes = std::min(kMaxRequestFrameBytes + spare, bytes_ / 8),
          .queue_bytes = std::clamp(spare / 2, kLeanBytes, bytes_ / 8),
          .buffer_bytes = std::clamp(for_buffer, kLeanBufferBytes, shared_bytes()),
          .scarce = spare == 0};
}

}  // namespace gyre
