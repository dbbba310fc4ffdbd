// Bytes, spelt so that they sort as before and can be followed by more: 00 becomes 00 ff, and 00 01 ends
// them.
#pragma once

#include <string>
#include <string_view>

namespace gyre {

inline constexpr std::string_view kEndOfEscaped{"\0\1", 2};

// Without the end, so that it is a prefix of all that start with `bytes`.
inline void append_escaped(std::string& to, std::string_view bytes) {
  for (size_t zero = 0; (zero = bytes.find('\0')) != std::string_view::npos; bytes.remove_prefix(zero + 1))
    to.append(bytes.substr(0, zero + 1)).push_back('\xff');
  to.append(bytes);
}

// It stops at the end, if there is one.
inline std::string unescaped(std::string_view escaped) {
  escaped = escaped.substr(0, escaped.find(kEndOfEscaped));
  std::string bytes;
  for (size_t zero = 0; (zero = escaped.find(std::string_view("\0\xff", 2))) != std::string_view::npos;
       escaped.remove_prefix(zero + 2))
    bytes.append(escaped.substr(0, zero + 1));
  return bytes.append(escaped);
}

}  // namespace gyre
