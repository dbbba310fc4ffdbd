#pragma once

#include <string>
#include <string_view>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/http/rig.h"

namespace gyre::http {

#define CHECK_HAS(text, part) CHECK_MESSAGE((text).find(part) != std::string::npos, (text))

// `headers` are whole lines.
inline std::string head(std::string_view line, std::string_view headers = "") {
  return fmt::format("{} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", line, headers);
}

inline std::string with_body(std::string_view line, std::string_view body) {
  return head(line, fmt::format("Content-Length: {}\r\n", body.size())) + std::string(body);
}

inline int status_of(const std::string& response) {
  return response.empty() ? 0 : std::stoi(response.substr(9));
}

inline Reply entry(std::string value = "") {
  return {.result = Entry{.value = std::move(value), .version = {1, 2}}};
}

}  // namespace gyre::http
