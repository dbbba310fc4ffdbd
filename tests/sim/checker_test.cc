#include "tests/sim/checker.h"

#include <algorithm>
#include <numeric>

#include <doctest/doctest.h>

#include "base/random.h"

namespace gyre::sim {
namespace {

constexpr auto kAbsent = std::nullopt;

Operation write(std::optional<std::string> value, uint64_t called, uint64_t returned = kNever) {
  return {Operation::Kind::write, std::move(value), called, returned};
}

Operation read(std::optional<std::string> value, uint64_t called, uint64_t returned) {
  return {Operation::Kind::read, std::move(value), called, returned};
}

// Tries every order. An unknown write that never happened is one that comes last.
bool naively_linearizable(const History& history) {
  std::vector<size_t> order(history.size());
  std::iota(order.begin(), order.end(), 0);
  const auto explains = [&] {
    std::optional<std::string> value;
    uint64_t latest_call = 0;
    return std::ranges::all_of(order, [&](size_t index) {
      const Operation& operation = history[index];
      latest_call = std::max(latest_call, operation.called);
      const auto after = outcome_of(operation, value);
      if (after) value = *after;
      return operation.returned > latest_call && (after || operation.returned == kNever);
    });
  };
  do {
    if (explains()) return true;
  } while (std::ranges::next_permutation(order).found);
  return false;
}

TEST_CASE("the checker refuses a stale read, a lost delete and a value that nobody wrote") {
  CHECK_FALSE(is_linearizable({write("a", 1, 2), write("b", 3, 4), read("a", 5, 6)}));
  CHECK_FALSE(is_linearizable({write("a", 1, 2), write(kAbsent, 3, 4), read("a", 5, 6)}));
  CHECK_FALSE(is_linearizable({read("a", 1, 2)}));
}

TEST_CASE("the checker lets an unknown write happen late or never, but not twice") {
  CHECK(is_linearizable({write("a", 1), read(kAbsent, 2, 3)}));
  CHECK(is_linearizable({write("a", 1), write("b", 2, 3), read("b", 4, 5), read("a", 6, 7)}));
  CHECK_FALSE(is_linearizable({write("a", 1), read("a", 2, 3), write("b", 4, 5), read("a", 6, 7)}));
}

TEST_CASE(
    "the checker refuses two winners of one condition, a needless failure and an increment that counts "
    "twice") {
  using enum Operation::Kind;
  CHECK(is_linearizable({{swap, "a", 1, 4}, {failed_swap, "b", 2, 3}}));
  CHECK_FALSE(is_linearizable({{swap, "a", 1, 4}, {swap, "b", 2, 3}}));
  CHECK_FALSE(is_linearizable({{swap, "a", 1, 2}, {failed_swap, "b", 3, 4, "a"}}));
  CHECK(is_linearizable({{increment, kAbsent, 1}, {increment, "2", 2, 3}}));
  CHECK_FALSE(is_linearizable({{increment, kAbsent, 1}, {increment, "3", 2, 3}}));
}

TEST_CASE("the checker agrees with trying every order") {
  Random random(1);
  const std::vector<std::optional<std::string>> values{kAbsent, "1", "2", "3"};
  int linearizable = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<uint64_t> times(12);
    std::iota(times.begin(), times.end(), 1);
    random.shuffle(times);
    History history;
    for (size_t index = 0; index < times.size(); index += 2) {
      const auto [called, returned] = std::minmax(times[index], times[index + 1]);
      const auto kind = static_cast<Operation::Kind>(random.below(trial % 2 == 0 ? 4 : 5));
      const bool unknown =
          kind != Operation::Kind::read && kind != Operation::Kind::failed_swap && random.chance(0.4);
      history.push_back(
          {kind, random.pick(values), called, unknown ? kNever : returned, random.pick(values)});
      if (kind == Operation::Kind::increment)
        history.back().value = unknown ? std::nullopt : values[1 + random.below(2)];
    }
    const bool expected = naively_linearizable(history);
    REQUIRE_MESSAGE(is_linearizable(history) == expected, to_string(history));
    linearizable += expected ? 1 : 0;
  }
  CHECK((linearizable > 300 && linearizable < 2700));
}

}  // namespace
}  // namespace gyre::sim
