#include "storage/files/pacer.h"

#include <doctest/doctest.h>

namespace gyre {
namespace {

// Returns when the last has ended.
Instant sync_often(Pacer& pacer, size_t records, Duration each, int times = 100) {
  const Instant began(1s);
  for (int time = 0; time < times; ++time) pacer.synced(records, began, began + each);
  return began + each;
}

TEST_CASE("a few writers never wait for a sync to begin, nor does a lone one for long after a crowd") {
  Pacer pacer;
  CHECK(pacer.patience(1, sync_often(pacer, 3, 200us)) == 0s);
  CHECK(pacer.patience(1, sync_often(pacer, 5000, 200us)) > 0s);
  CHECK(pacer.patience(1, sync_often(pacer, 1, 200us, 5)) == 0s);
}

TEST_CASE("the log waits for nearly as many writers as it had, for a few syncs' time and never for long") {
  Pacer pacer;
  const Instant ended = sync_often(pacer, 40, 100us);
  CHECK(pacer.patience(10, ended) > 200us);
  CHECK(pacer.patience(10, ended + 300us) == 0s);
  CHECK(pacer.patience(38, ended) == 0s);
  CHECK(pacer.patience(10, sync_often(pacer, 40, 1s)) == Pacer::kLongestWait);
}

}  // namespace
}  // namespace gyre
