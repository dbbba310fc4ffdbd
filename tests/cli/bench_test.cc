// What `gyre bench` decides and reports, with no cluster.
#include <cmath>
#include <map>
#include <set>

#include <doctest/doctest.h>

#include "cli/bench/records.h"
#include "cli/bench/results.h"
#include "cli/bench/script.h"
#include "cli/failure.h"

namespace gyre::cli::bench {
namespace {

constexpr int kDraws = 50'000;
constexpr uint64_t kFirstInsert = 1'000'000;

Options workload(std::string_view name) {
  return {.mix = *std::ranges::find(kMixes, name, &Mix::name), .records = 1000};
}

// To within five standard deviations.
bool is_likely(int hits, double chance) {
  return std::abs(hits - kDraws * chance) <= 5 * std::sqrt(kDraws * chance * (1 - chance));
}

TEST_CASE("Zipfian ranks come as often as the law says, at the head and in the tail") {
  for (const uint64_t count : {1, 2, 10, 100'000}) {
    std::vector<double> sums = {0};
    for (uint64_t place = 1; place <= count; ++place) sums.push_back(sums.back() + std::pow(place, -0.99));
    Random random(count);
    std::vector<uint64_t> ranks(kDraws);
    for (uint64_t& rank : ranks) rank = zipf_rank(random, count);
    for (const uint64_t bound : {uint64_t{1}, std::min<uint64_t>(2, count), count / 10, count / 2, count}) {
      const auto below = std::ranges::count_if(ranks, [&](uint64_t rank) { return rank < bound; });
      CHECK_MESSAGE(is_likely(static_cast<int>(below), sums[bound] / sums.back()), bound, " of ", count);
    }
  }
}

TEST_CASE("uniform keys favour no record") {
  Options options = workload("get");
  options.zipfian = false;
  Script script(options, kFirstInsert);
  std::array<int, 10> tenths{};
  for (int draw = 0; draw < kDraws; ++draw) ++tenths.at(script.next().record / 100);
  for (const int hits : tenths) CHECK(is_likely(hits, 0.1));
}

TEST_CASE("each workload has YCSB's mix, and its scans have from 1 to 100 records") {
  const std::map<std::string_view, std::map<Kind, double>> mixes = {
      {"a", {{Kind::read, 0.5}, {Kind::update, 0.5}}},
      {"b", {{Kind::read, 0.95}, {Kind::update, 0.05}}},
      {"c", {{Kind::read, 1}}},
      {"d", {{Kind::read, 0.95}, {Kind::insert, 0.05}}},
      {"e", {{Kind::scan, 0.95}, {Kind::insert, 0.05}}},
      {"f", {{Kind::read, 0.5}, {Kind::read_modify_write, 0.5}}},
      {"put", {{Kind::update, 1}}},
      {"get", {{Kind::read, 1}}}};
  std::set<uint32_t> lengths;
  for (const auto& [name, shares] : mixes) {
    Script script(workload(name), kFirstInsert);
    std::map<Kind, int> counts;
    for (int draw = 0; draw < kDraws; ++draw) {
      const Operation operation = script.next();
      ++counts[operation.kind];
      if (operation.kind == Kind::scan) lengths.insert(operation.length);
    }
    CHECK(counts.size() == shares.size());
    for (const auto& [kind, share] : shares) CHECK(is_likely(counts[kind], share));
  }
  CHECK((lengths.size() == 100 && *lengths.begin() == 1 && *lengths.rbegin() == 100));
}

TEST_CASE("a seed decides the operations") {
  const auto operations = [](uint64_t seed) {
    Script script({.seed = seed}, kFirstInsert);
    return std::vector{script.next(), script.next(), script.next()};
  };
  CHECK(operations(7) == operations(7));
  CHECK(operations(7) != operations(8));
}

TEST_CASE("workload d favours the latest record, once no insert before it is under way") {
  Script script(workload("d"), kFirstInsert);
  const auto check_latest_is = [&](uint64_t latest) {
    std::map<uint64_t, int> reads;
    for (int draw = 0; draw < 2000; ++draw) {
      if (const Operation operation = script.next(); operation.kind == Kind::read) ++reads[operation.record];
    }
    CHECK(reads.rbegin()->first == latest);
    CHECK(std::ranges::max_element(reads, {}, [](const auto& each) { return each.second; })->first == latest);
  };
  check_latest_is(999);
  script.inserted(kFirstInsert + 1);
  check_latest_is(999);
  script.inserted(kFirstInsert);
  check_latest_is(kFirstInsert + 1);
}

TEST_CASE("at a fixed rate, operations that a stall held up are timed from when they were due") {
  const Instant start = Instant() + 1h;
  Schedule schedule({.duration = 2s, .rate = 3}, start);
  CHECK(schedule.take(start) == start);
  CHECK(!schedule.take(start + 333ms));
  for (const Duration due : {333'333us, 666'666us, 1'000'000us})
    CHECK(schedule.take(start + 1200ms) == start + due);
  CHECK(!schedule.take(start + 1200ms));
  CHECK(schedule.backlog() == 2);
  schedule.end_by(start + 1500ms);
  CHECK(schedule.backlog() == 1);
  CHECK(schedule.take(start + 1min) == start + 1'333'333us);
  CHECK(!schedule.take(start + 1min));
  CHECK(schedule.backlog() == 0);
}

TEST_CASE("with no rate, an operation is timed from when it begins, and none begins after the end") {
  Schedule schedule({.duration = 1s}, Instant());
  CHECK(schedule.take(Instant() + 999ms) == Instant() + 999ms);
  CHECK(!schedule.take(Instant() + 1s));
  CHECK(schedule.backlog() == 0);
}

TEST_CASE("a benchmark's value fits only its own key, and only if it is whole") {
  const Records records(100);
  const std::string key = Records::key(1);
  const std::string value = records.value(key, 0xffff);
  CHECK(value.size() == 100);
  CHECK(records.fits(key, value));
  CHECK(records.modified(key, value) == records.value(key, 0));
  CHECK(!records.fits(Records::key(2), value));
  CHECK(!records.fits(key, value.substr(0, 99)));
  CHECK(!records.fits(key, value.substr(0, 99) + '!'));
  CHECK(!records.fits(key, ""));
}

TEST_CASE("percentiles are right to within half a percent, and the most is exact") {
  Times times;
  for (int step = 1; step <= 1000; ++step) times.add(step * 997us);
  for (const double share : {0.001, 0.5, 0.9, 0.99, 0.999})
    CHECK(seconds(times.quantile(share)) / (share * 0.997) == doctest::Approx(1).scale(0).epsilon(0.005));
  CHECK(times.most() == 997ms);
  CHECK(times.quantile(1) <= times.most());
}

TEST_CASE("a benchmark's results show a silent second, and count errors by outcome") {
  Results results;
  results.add(Kind::read, 10ms, 1ms, {});
  CHECK_NOTHROW(results.require_no_errors());
  results.add(Kind::update, 2100ms, 2s, Reply::failure(Outcome::unknown, "lost"));
  results.add(Kind::update, 2200ms, 3ms, Reply::failure(Outcome::unknown, "lost again"));
  results.elapsed = 3s;

  const std::vector<Results::Second> series = results.series();
  REQUIRE(series.size() == 3);
  CHECK((series[0].operations == 1 && series[0].failed == 0 && series[0].most == 1ms));
  CHECK(series[1].operations == 0);
  CHECK((series[2].operations == 2 && series[2].failed == 2 && series[2].most == 2s));
  CHECK(results.json({}).find(R"("errors":{"unknown":2})") != std::string::npos);
  CHECK_THROWS_WITH_AS(results.require_no_errors(), "2 of 3 operations failed.\n2 unknown, such as: lost",
                       Failure);
}

}  // namespace
}  // namespace gyre::cli::bench
