#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gyre {

// Where a peer listens, always spelt `HOST:PORT` or `[IPV6]:PORT`.
using Address = std::string;

struct HostAndPort {
  std::string host;  // Without brackets.
  uint16_t port = 0;

  Address address() const;
};

// Also takes a bare port, on 127.0.0.1. Throws std::invalid_argument.
HostAndPort parse_address(std::string_view text);
bool is_address(std::string_view text);

}  // namespace gyre
