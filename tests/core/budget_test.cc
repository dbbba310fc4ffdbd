#include "node/budget.h"

#include <array>

#include <doctest/doctest.h>

#include "node/sync/throttle.h"
#include "storage/store.h"
#include "wire/request.h"

namespace gyre {
namespace {

constexpr std::array kBudgets = {Budget::kLeastBytes, Budget::kUsualBytes, 1024 * kMiB, 65'536 * kMiB};

Allowance allowance_with(const Budget& budget, size_t buffered, size_t others) {
  return budget.allowance({buffered + others, buffered + others}, buffered);
}

TEST_CASE("a store at all its limits leaves the program, the slack and the reserve their shares") {
  for (const size_t bytes : kBudgets) {
    const Budget budget(bytes);
    const StoreLimits limits = budget.store_limits();
    REQUIRE(limits.buffer_bytes < bytes);
    CHECK(limits.buffer_bytes >= 4 * kMaxValueBytes);
    CHECK(limits.buffer_bytes + limits.slice_records * 4 * kKiB +
              limits.most_pieces * Summaries::kBytesForEachPiece + Budget::program_bytes() +
              budget.slack_bytes() + Budget::reserve_bytes() <=
          bytes);
  }
  CHECK(Budget().store_limits().buffer_bytes >= 128 * kMiB);
}

TEST_CASE("the write buffer gives way byte for byte as the rest grows, and never enters the reserve") {
  for (const size_t bytes : kBudgets) {
    const Budget budget(bytes);
    const size_t others = bytes - Budget::reserve_bytes() - budget.shared_bytes();
    const size_t room = allowance_with(budget, 0, others).buffer_bytes;
    CHECK(others + room + Budget::reserve_bytes() + budget.slack_bytes() <= bytes);
    CHECK(allowance_with(budget, room, others + 10 * kMiB).buffer_bytes == room - 10 * kMiB);
    CHECK_FALSE(allowance_with(budget, room, others).scarce);
  }
}

TEST_CASE("with nothing spare, all goes on a little at a time") {
  const Budget budget;
  const Allowance lean = allowance_with(budget, 0, budget.total_bytes() - Budget::reserve_bytes());
  CHECK(lean.scarce);
  CHECK(lean.request_bytes == kMiB);
  CHECK(lean.queue_bytes == kMiB);
  CHECK(lean.buffer_bytes == kMaxValueBytes);
  CHECK(lean.frame_bytes > kMaxValueBytes);  // Or the frames behind a largest value would be dropped.
}

TEST_CASE("holes in the allocator's pages count once they pass its slack") {
  const Budget budget;
  const size_t live = budget.shared_bytes();
  CHECK(budget.allowance({live, live + budget.slack_bytes()}).request_bytes ==
        budget.allowance({live, live}).request_bytes);
  CHECK(budget.allowance({live, budget.total_bytes()}).scarce);
}

TEST_CASE("under a heavy load, a transfer takes small steps, and fewer as answers slow down") {
  const auto steps_in_a_second = [](Throttle::Load load, Duration round_trip) {
    Throttle throttle;
    throttle.tick(Instant(1h), 400'000'000, load);
    CHECK(throttle.page_bytes() == (load == Throttle::Load::heavy ? 64 : 256) * kKiB);
    for (int answer = 0; answer < 100; ++answer) throttle.answered_in(round_trip);
    int steps = 0;
    for (Instant now(1h); now < Instant(1h + 1s); now += 100us) steps += throttle.take_step(now) ? 1 : 0;
    return steps;
  };
  CHECK(steps_in_a_second(Throttle::Load::light, 4ms) == 10'000);
  const int quick = steps_in_a_second(Throttle::Load::heavy, 1ms);
  CHECK(quick < 500);
  CHECK(steps_in_a_second(Throttle::Load::heavy, 4ms) < quick / 3);
  CHECK(steps_in_a_second(Throttle::Load::heavy, 10s) > 50);
}

}  // namespace
}  // namespace gyre
