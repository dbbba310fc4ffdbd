#include "node/server/limits.h"

#include <algorithm>
#include <numeric>

namespace gyre {
namespace {

constexpr size_t kLeastBytesPerSecond = kKiB;
constexpr size_t kBriskBytesPerSecond = kMiB;
constexpr Duration kMaxLag = 2s;
constexpr Duration kLaggard = 1s;
constexpr size_t kMuchBytes = 64 * kKiB;
constexpr size_t kLargeRequestBytes = 16 * kKiB;
constexpr size_t kReservedDescriptors = 256;

Duration time_for(size_t bytes, size_t bytes_per_second) {
  return Duration(1s) * static_cast<int64_t>(bytes) / static_cast<int64_t>(bytes_per_second);
}

Duration limit_on(Awaited awaited, const ClientLimits& limits) {
  switch (awaited) {
    case Awaited::first_word:
      return limits.first_word;
    case Awaited::rest_of_request:
      return limits.rest_of_request;
    case Awaited::taking_of_replies:
      return limits.taking_of_replies;
    case Awaited::goodbye:
      return limits.goodbye;
    default:
      return Duration::max();
  }
}

}  // namespace

bool Vigil::review(Awaited awaited, const ClientLimits& limits) {
  const bool same_wait = awaited == awaited_ && awaited != Awaited::nothing;
  lag_ = same_wait ? lag_ + limits.review_interval : 0s;
  lag_ = std::min(lag(), kMaxLag);
  // A reply that has gone shows that the last request was whole, and that the client takes replies.
  waited_ = same_wait && sent_ == 0 ? waited_ + limits.review_interval : 0s;
  if (awaited == Awaited::rest_of_request)
    waited_ -= std::min(waited_, time_for(received_, kLeastBytesPerSecond));
  awaited_ = awaited;
  received_ = sent_ = 0;
  return waited_ >= limit_on(awaited, limits);
}

Duration Vigil::lag() const {
  return lag_ - std::min(lag_, time_for(received_ + sent_, kBriskBytesPerSecond));
}

bool Turnstile::admits(const void* connection, size_t unfinished_bytes, bool crowded, Instant now) {
  if (!crowded || unfinished_bytes < kLargeRequestBytes) return true;
  if (inside_ == nullptr || now >= until_) {
    inside_ = connection;
    until_ = now + kLaggard;
  }
  return inside_ == connection;
}

std::vector<size_t> choose_victims(std::span<const Holding> holdings, size_t total,
                                   const ClientLimits& limits) {
  std::vector<size_t> order(holdings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t index) {
    return static_cast<double>(holdings[index].bytes) * seconds(holdings[index].lag + 100ms);
  });
  // It frees more than it must, or the next few bytes would call for another choice.
  const size_t affordable = total > limits.memory_bytes ? limits.memory_bytes / 8 * 7 : limits.memory_bytes;
  const size_t crowded = limits.crowded_bytes();
  std::vector<size_t> victims;
  for (const size_t index : order) {
    const auto [bytes, lag] = holdings[index];
    const bool in_the_way = total > crowded && bytes >= kMuchBytes && lag >= kLaggard;
    if (bytes == 0 || (total <= affordable && !in_the_way)) continue;
    victims.push_back(index);
    total -= std::min(total, bytes);
  }
  return victims;
}

Seats seats_for(size_t descriptors, const ClientLimits& limits) {
  const size_t reserved = std::min(descriptors / 2, kReservedDescriptors);
  return {.clients = std::min(descriptors - reserved, limits.connections),
          .lobby = reserved / 4,
          .sockets = descriptors - reserved / 2};
}

}  // namespace gyre
