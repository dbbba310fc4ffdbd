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
      if (operation.kind == Operation::Kind::write) value = operation.value;
      return operation.returned > latest_call && operation.value == value;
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

TEST_CASE("the checker agrees with trying every order") {
  Random random(1);
  const std::vector<std::optional<std::string>> values{kAbsent, "a", "b"};
  int linearizable = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<uint64_t> times(12);
    std::iota(times.begin(), times.end(), 1);
    random.shuffle(times);
    History history;
    for (size_t index = 0; index < times.size(); index += 2) {
      const auto [called, returned] = std::minmax(times[index], times[index + 1]);
      history.push_back(random.chance(0.5)
                            ? read(random.pick(values), called, returned)
                            : write(random.pick(values), called, random.chance(0.3) ? kNever : returned));
    }
    const bool expected = naively_linearizable(history);
    REQUIRE_MESSAGE(is_linearizable(history) == expected, to_string(history));
    linearizable += expected ? 1 : 0;
  }
  CHECK((linearizable > 300 && linearizable < 2700));
}

}  // namespace
}  // namespace gyre::sim
