#include "node/server/limits.h"

#include <doctest/doctest.h>

namespace gyre {
namespace {

const ClientLimits kLimits{.memory_bytes = 512 * kMiB};

// How long a client lasts, up to a day, if this much moves in each second.
Duration lasts(Awaited awaited, size_t received, size_t sent = 0) {
  Vigil vigil;
  Duration time = 0s;
  for (; time < 24h && !vigil.review(awaited, kLimits); time += kLimits.review_interval) {
    if (time % 1s != 0s) continue;
    vigil.received(received);
    vigil.sent(sent);
  }
  return time;
}

TEST_CASE("each wait for a client has its limit, and a client between requests has none") {
  CHECK(lasts(Awaited::first_word, 0) == 60s);
  CHECK(lasts(Awaited::rest_of_request, 0) == 10s);
  CHECK(lasts(Awaited::taking_of_replies, 0) == 60s);
  CHECK(lasts(Awaited::goodbye, 0) == 5s);
  CHECK(lasts(Awaited::next_request, 0) == 24h);
  CHECK(lasts(Awaited::nothing, 0) == 24h);
}

TEST_CASE("a slow upload survives, and a trickle does not") {
  CHECK(lasts(Awaited::rest_of_request, kKiB) == 24h);
  CHECK(lasts(Awaited::rest_of_request, 10) < 11s);
}

TEST_CASE("a fast start earns no right to stall") {
  Vigil vigil;
  vigil.received(8 * kMiB);
  Duration time = 0s;
  while (!vigil.review(Awaited::rest_of_request, kLimits)) time += kLimits.review_interval;
  CHECK(time == 10s);
}

TEST_CASE("taking replies keeps a client, and sending more does not make up for leaving them") {
  CHECK(lasts(Awaited::taking_of_replies, 0, 1) == 24h);
  CHECK(lasts(Awaited::rest_of_request, 10, 5) == 24h);
  CHECK(lasts(Awaited::taking_of_replies, kMiB) == 60s);
  CHECK(lasts(Awaited::goodbye, kMiB) == 5s);
}

TEST_CASE("a client lags while it dawdles, and not while it waits for the peer") {
  Vigil vigil;
  for (int review = 0; review < 100; ++review) vigil.review(Awaited::next_request, kLimits);
  CHECK(vigil.lag() == 2s);
  vigil.received(2 * kMiB);
  CHECK(vigil.lag() == 0s);
  for (int review = 0; review < 100; ++review) vigil.review(Awaited::nothing, kLimits);
  CHECK(vigil.lag() == 0s);
}

TEST_CASE("those that hold most and lag are refused first, and the others only when all is spent") {
  using Victims = std::vector<size_t>;
  const std::vector<Holding> holdings = {{40 * kMiB, 0s}, {8 * kMiB, 2s},  {kKiB, 2s},
                                         {16 * kMiB, 2s}, {50 * kMiB, 0s}, {0, 2s}};
  CHECK(choose_victims(holdings, 384 * kMiB, kLimits).empty());
  CHECK(choose_victims(holdings, 390 * kMiB, kLimits) == Victims{3});
  CHECK(choose_victims(holdings, 512 * kMiB, kLimits) == Victims{3, 1});
  CHECK(choose_victims(holdings, 513 * kMiB, kLimits) == Victims{3, 1, 4});
}

TEST_CASE("while the peer's memory is scarce, those that lag go sooner, and those that keep up do not") {
  const ClientLimits scarce{512 * kMiB, [] { return true; }};
  const std::vector<Holding> holdings = {{200 * kMiB, 0s}, {8 * kMiB, 2s}};
  CHECK(choose_victims(holdings, 208 * kMiB, kLimits).empty());
  CHECK(choose_victims(holdings, 208 * kMiB, scarce) == std::vector<size_t>{1});
}

TEST_CASE("in a crowd, large requests come one at a time, and one that stalls loses its turn") {
  Turnstile turnstile;
  const int first = 0;
  const int second = 0;
  const Instant now(1h);
  CHECK(turnstile.admits(&first, kMiB, true, now));
  CHECK_FALSE(turnstile.admits(&second, kMiB, true, now));
  CHECK(turnstile.admits(&second, kKiB, true, now));
  CHECK(turnstile.admits(&second, kMiB, false, now));
  turnstile.leave(&second);
  CHECK_FALSE(turnstile.admits(&second, kMiB, true, now));
  turnstile.leave(&first);
  CHECK(turnstile.admits(&second, kMiB, true, now));
  CHECK_FALSE(turnstile.admits(&first, kMiB, true, now + 999ms));
  CHECK(turnstile.admits(&first, kMiB, true, now + 1s));
}

TEST_CASE("clients and the lobby together leave descriptors for peers and for storage") {
  for (const size_t descriptors : {64, 256, 1024, 1 << 20}) {
    const Seats seats = seats_for(descriptors, kLimits);
    CHECK(seats.clients >= std::min<size_t>(descriptors / 2, 10'000));
    CHECK(seats.lobby > 0);
    CHECK(seats.clients + seats.lobby < seats.sockets);
    CHECK(descriptors - seats.sockets >= std::min<size_t>(descriptors / 4, 128));
  }
}

}  // namespace
}  // namespace gyre
