// Reads the values of options. Each function throws std::invalid_argument for text that it cannot take.
#pragma once

#include <charconv>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/address.h"
#include "base/text.h"

namespace gyre::cli {

template <class Number>
Number parse_number(std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  throw std::invalid_argument(fmt::format("'{}' is not a {}number from {} to {}", printable(text),
                                          std::is_integral_v<Number> ? "whole " : "", least, most));
}

inline uint16_t parse_port(std::string_view text) { return parse_number<uint16_t>(text, 1, 65535); }

template <class Value>
Value parse_choice(std::string_view text, std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
    names.emplace_back(name);
  }
  throw std::invalid_argument(fmt::format("'{}' is none of {}", printable(text), listed(names)));
}

std::string not_empty(const std::string& text);

// The items between commas, without the spaces around them.
std::vector<std::string> parse_list(std::string_view text);
// One or more addresses, with commas between them.
std::vector<Address> parse_addresses(std::string_view text);

// Runs `read`, and blames `source` for a value that it refuses.
auto blaming(std::string_view source, const auto& read) {
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", source, error.what()));
  }
}

}  // namespace gyre::cli
