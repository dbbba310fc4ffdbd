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
  enum class Kind : uint8_t { read, write };

  Kind kind{};
  std::optional<std::string> value;  // Nothing for a delete, or for a read that found nothing.
  uint64_t called = 0;
  uint64_t returned = kNever;
};

// Operations that are known not to have been applied are left out of it.
using History = std::vector<Operation>;

bool is_linearizable(History history);

std::string to_string(const History& history);

}  // namespace gyre::sim
