#include "base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

namespace gyre {
namespace {

struct Unit {
  std::string_view name;
  int64_t size;
};

constexpr auto kTimeUnits = std::to_array<Unit>(
    {{"d", 86'400'000'000}, {"h", 3'600'000'000}, {"m", 60'000'000}, {"s", 1'000'000}, {"ms", 1'000}});
constexpr auto kByteUnits = std::to_array<Unit>({{"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"KB", 1'000},
                                                 {"B", 1},
                                                 {"GiB", 1 << 30},
                                                 {"MiB", 1 << 20},
                                                 {"KiB", 1 << 10}});

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  std::string_view name(end, text.end());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto unit = std::ranges::find_if(units, [&](const Unit& u) { return boost::iequals(u.name, name); });
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  const double quantity = number * static_cast<double>(unit->size);
  if (std::isnan(quantity) || quantity < 0 || quantity > 0x1p56) return std::nullopt;
  return std::llround(quantity);
}

}  // namespace

std::string printable(std::string_view bytes) {
  const std::string quoted = fmt::format("{:?}", bytes);
  return quoted.substr(1, quoted.size() - 2);
}

std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

Duration parse_duration(std::string_view text) {
  if (const auto micros = parse_quantity(text, kTimeUnits)) return Duration(*micros);
  throw std::invalid_argument(
      fmt::format("'{}' is not a length of time: write it like 250ms, 30s, 10m, 2h or 7d", printable(text)));
}

std::string format_duration(Duration duration) {
  if (duration == 0s) return "0s";
  for (const Unit& unit : kTimeUnits) {
    if (duration.count() % unit.size == 0)
      return fmt::format("{}{}", duration.count() / unit.size, unit.name);
  }
  return fmt::format("{:.3f}ms", seconds(duration) * 1000);
}

uint64_t parse_bytes(std::string_view text) {
  if (const auto bytes = parse_quantity(text, kByteUnits)) return static_cast<uint64_t>(*bytes);
  throw std::invalid_argument(
      fmt::format("'{}' is not a size: write it like 512B, 20KB, 100MB or 1GiB", printable(text)));
}

std::string format_bytes(uint64_t bytes) {
  for (const Unit& unit : std::span(kByteUnits).first(3)) {
    const double count = static_cast<double>(bytes) / static_cast<double>(unit.size);
    const int decimals = count < 9.995 ? 2 : count < 99.95 ? 1 : 0;
    if (count >= 0.9995) return fmt::format("{:.{}f} {}", count, decimals, unit.name);
  }
  return fmt::format("{} B", bytes);
}

std::string format_share(double share) {
  if (share <= 0) return "0%";
  if (share >= 1 - 1e-12) return "100%";
  return fmt::format("{:.1f}%", std::clamp(share * 100, 0.1, 99.9));
}

}  // namespace gyre
