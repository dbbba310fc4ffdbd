#include "node/thermometer.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace gyre {
namespace {

constexpr Duration kHeatWindow = 2s;
constexpr size_t kCounters = 128;
constexpr size_t kSpotsReported = 10;
constexpr uint64_t kSamplesAtEachRate = 1024;

uint32_t rate_of(uint64_t count, double seconds) {
  return static_cast<uint32_t>(std::ceil(static_cast<double>(count) / seconds));
}

}  // namespace

void Thermometer::Sketch::add(std::string_view position, uint64_t weight, bool writes) {
  const size_t hash = std::hash<std::string_view>()(position);
  auto counter = std::ranges::find_if(
      counters_, [&](const Counter& each) { return each.hash == hash && each.position == position; });
  if (counter == counters_.end()) {
    counter = counters_.size() < kCounters ? counters_.emplace(counter)
                                           : std::ranges::min_element(counters_, {}, &Counter::rank);
    *counter = {.hash = hash, .rank = counter->rank, .position = std::string(position)};
  }
  counter->rank += weight;
  (writes ? counter->writes : counter->reads) += weight;
  ++counter->samples;
}

// One sample may stand for many requests, so what was seen only once or twice is not named.
std::vector<Heat::Spot> Thermometer::Sketch::hottest(double seconds) const {
  std::vector<Heat::Spot> spots;
  for (const Counter& counter : counters_) {
    if (counter.samples > 2)
      spots.push_back({counter.position, rate_of(counter.reads, seconds), rate_of(counter.writes, seconds)});
  }
  std::ranges::stable_sort(spots, std::greater(), &Heat::Spot::requests);
  spots.resize(std::min(spots.size(), kSpotsReported));
  return spots;
}

void Thermometer::sample(std::string_view position, Use use) {
  if (use != Use::scan) keys_.add(partition_of(position), weight_, use == Use::write);
  ranges_.add(view_.placement().span_at(position).range.begin, weight_, use == Use::write);
  requests_ += weight_;
  if (++samples_ % kSamplesAtEachRate == 0) weight_ *= 2;
  // At random, or a key that comes at regular places would be seen always or never.
  until_sample_ = weight_ == 1 ? 1 : 1 + random_.below(2 * weight_ - 1);
}

std::optional<Heat> Thermometer::tick(Instant now) {
  if (began_ == Instant()) began_ = now;
  if (now < began_ + kHeatWindow) return std::nullopt;
  const double length = seconds(now - std::exchange(began_, now));
  samples_ = 0;
  weight_ = until_sample_ = 1;
  return Heat{std::exchange(keys_, {}).hottest(length), std::exchange(ranges_, {}).hottest(length),
              rate_of(std::exchange(requests_, 0), length)};
}

}  // namespace gyre
