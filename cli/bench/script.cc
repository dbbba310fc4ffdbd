#include "cli/bench/script.h"

#include <algorithm>
#include <cmath>

namespace gyre::cli::bench {

// Rejection-inversion (Hörmann and Derflinger, 1996). It is exact and needs no table, so `count` may grow.
uint64_t zipf_rank(Random& random, uint64_t count) {
  constexpr double kPower = 1 - kZipfExponent;
  const auto area_to = [](double place) { return std::pow(place, kPower) / kPower; };
  const double least = area_to(1.5) - 1;
  const double most = area_to(static_cast<double>(count) + 0.5);
  while (true) {
    const double area = least + (most - least) * static_cast<double>(random.next()) * 0x1p-64;
    const double place =
        std::clamp(std::round(std::pow(area * kPower, 1 / kPower)), 1.0, static_cast<double>(count));
    if (area >= area_to(place + 0.5) - std::pow(place, -kZipfExponent))
      return static_cast<uint64_t>(place) - 1;
  }
}

Script::Script(const Options& options, uint64_t first_insert)
    : options_(options),
      random_(options.seed),
      first_insert_(first_insert),
      next_insert_(first_insert),
      first_pending_(first_insert) {}

Operation Script::next() {
  const Kind kind = random_.chance(options_.mix.share_of_other) ? options_.mix.other : options_.mix.usual;
  return {.kind = kind,
          .record = kind == Kind::insert ? next_insert_++ : choose_record(),
          .edition = static_cast<uint16_t>(random_.next()),
          .length = kind == Kind::scan ? 1 + static_cast<uint32_t>(random_.below(kLongestScan)) : 0};
}

void Script::inserted(uint64_t record) {
  ended_early_.insert(record);
  while (ended_early_.erase(first_pending_) > 0) ++first_pending_;
}

uint64_t Script::choose_record() {
  const uint64_t count = options_.records + (first_pending_ - first_insert_);
  const uint64_t rank = options_.zipfian ? zipf_rank(random_, count) : random_.below(count);
  const uint64_t place = options_.mix.favours_latest ? count - 1 - rank : rank;
  return place < options_.records ? place : first_insert_ + (place - options_.records);
}

Schedule::Schedule(const Options& options, Instant start)
    : rate_(options.rate), start_(start), end_(start + options.duration) {}

std::optional<Instant> Schedule::take(Instant now) {
  const Instant from = rate_ ? due() : now;
  if (from > now || from >= end_) return std::nullopt;
  ++taken_;
  return from;
}

Instant Schedule::due() const {
  if (!rate_) return end_;
  const auto rate = static_cast<int64_t>(*rate_);
  const auto taken = static_cast<int64_t>(taken_);
  return start_ + 1s * (taken / rate) + Duration(1s) * (taken % rate) / rate;
}

uint64_t Schedule::backlog() const {
  if (due() >= end_) return 0;
  const auto micros = static_cast<uint64_t>((end_ - start_).count());
  constexpr uint64_t kMillion = 1'000'000;
  return micros / kMillion * *rate_ + (micros % kMillion * *rate_ + kMillion - 1) / kMillion - taken_;
}

}  // namespace gyre::cli::bench
