// How a peer shares out its memory, apart from the page cache. It is arithmetic only.
//
// What stays has a fixed share: the summaries and a checkpoint's pages. What comes and goes is
// small as a rule, and is copied too often on its way to be counted well. So it is not counted. The heap is
// measured, and each such use is allowed a part of what is spare. The write buffer takes the rest, and gives
// way as they grow. With nothing spare they go on one at a time, for which there is a reserve.
#pragma once

#include <cstddef>

#include "base/assert.h"
#include "base/bytes.h"

namespace gyre {

struct StoreLimits;

// What may be held for now. Whatever is under its limit takes one more, of any size.
struct Allowance {
  size_t request_bytes;  // Under way. Past it, no client is read.
  size_t frame_bytes;    // Waiting for one connection to a peer. Past it, they are dropped.
  size_t queue_bytes;    // Waiting for a sync. Past it, the replica refuses, and the coordinator tries again.
  size_t buffer_bytes;   // Waiting for a checkpoint. Past it, the log waits.
  bool scarce;           // Nothing is spare, so large requests and replies take turns.
};

struct HeapUse {
  size_t live_bytes = 0;
  size_t touched_bytes = 0;  // The whole of the pages that hold them.
};

class Budget {
 public:
  static constexpr size_t kUsualBytes = 256'000'000;
  static constexpr size_t kLeastBytes = 128'000'000;

  Budget() = default;
  explicit Budget(size_t bytes) : bytes_(bytes) { GYRE_ASSERT(bytes >= kLeastBytes); }

  // The shares, which add up to the whole.
  size_t total_bytes() const { return bytes_; }
  static size_t program_bytes() { return 8 * kMiB; }   // Stacks, the cluster's state, and the like.
  static size_t reserve_bytes() { return 56 * kMiB; }  // The copies of a largest value, from socket to disk.
  size_t slack_bytes() const { return bytes_ / 24; }   // The allocator's holes.
  size_t summary_bytes() const { return bytes_ / 16; }
  size_t checkpoint_bytes() const { return bytes_ / 16; }
  size_t shared_bytes() const;  // The write buffer, and all that comes and goes.

  // The most that clients' connections may take of the shared bytes and the reserve.
  size_t client_bytes() const { return bytes_ / 2; }
  // Past this, the allocator must give back the free pages that it keeps.
  size_t resident_bytes() const { return bytes_ - reserve_bytes() / 2; }

  StoreLimits store_limits() const;
  // `buffered_bytes` is the write buffer's part of the heap.
  Allowance allowance(const HeapUse& heap = {}, size_t buffered_bytes = 0) const;

 private:
  size_t bytes_ = kUsualBytes;
};

}  // namespace gyre
