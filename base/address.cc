#include "base/address.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>

#include "base/text.h"

namespace gyre {

Address HostAndPort::address() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

namespace {

std::optional<HostAndPort> try_parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "127.0.0.1" : text.substr(0, colon);
  const std::string_view digits = colon == std::string_view::npos ? text : text.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);

  const auto fits_host = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && (c == ':' || c == '%'));
  };
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end() || port == 0 || host.empty() || host.size() > 253 ||
      !std::ranges::all_of(host, fits_host)) {
    return std::nullopt;
  }
  return HostAndPort{std::string(host), port};
}

}  // namespace

HostAndPort parse_address(std::string_view text) {
  if (const auto parsed = try_parse(text)) return *parsed;
  throw std::invalid_argument(fmt::format(
      "'{}' is not an address: write HOST:PORT, [IPV6]:PORT or a port from 1 to 65535", printable(text)));
}

bool is_address(std::string_view text) { return try_parse(text).has_value(); }

}  // namespace gyre
