// Parts of Request::fault, for a front door that must check a whole command before it makes any request.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace gyre {

// The last that can be asked for, short of never. Its year still has four digits.
inline constexpr WallTime kLastExpiry = std::chrono::sys_days(std::chrono::year(10000) / 1 / 1) - 1us;

std::optional<std::string> fault_in_key(std::string_view key);
std::optional<std::string> fault_in_value(std::string_view value);

}  // namespace gyre
