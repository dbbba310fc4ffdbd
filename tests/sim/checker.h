// Decides whether one key's history is linearizable: whether each operation can be given a moment between
// its call and its return at which a single copy would have answered as it did. It knows nothing of stamps,
// and searches as Wing and Gong (1993) do, remembering dead ends as Lowe (2017) does.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace gyre::sim {

// The return of an operation whose outcome is unknown. It may take effect at any later moment, or never.
inline constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

struct Operation {
  enum class Kind : uint8_t {
    read,
    write,
    // A conditional write that succeeded, or whose outcome is unknown. Its condition is given as the value
    // that had the version, so no value of such a key may be written twice. An expiry is an unknown swap.
    swap,
    failed_swap,
    increment,  // By one. `value` is the sum, or nothing if the outcome is unknown.
  };

  Kind kind{};
  std::optional<std::string> value;  // Nothing for a delete, or for a read that found nothing.
  uint64_t called = 0;
  uint64_t returned = kNever;
  std::optional<std::string> expected;  // Of a swap. Nothing if the key had to be absent.
};

// Operations that are known not to have been applied are left out of it. The key starts out absent, and the
// values of a key that is incremented are all numbers.
using History = std::vector<Operation>;

bool is_linearizable(History history);

// What the key holds after the operation, or nothing if the operation cannot take effect on `before`.
std::optional<std::optional<std::string>> outcome_of(const Operation& operation,
                                                     const std::optional<std::string>& before);

std::string to_string(const History& history);

}  // namespace gyre::sim
