// The records of a benchmark. A value tells by itself whether it belongs to its key, so every read can be
// checked with no memory of the writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gyre::cli::bench {

class Records {
 public:
  explicit Records(size_t value_bytes);

  // No two numbers have one key, and neighbours' keys lie far apart.
  static std::string key(uint64_t number);
  // Keys that cut all of those into equal parts.
  static std::vector<std::string> borders();

  // A key has many values, which are its editions.
  std::string value(std::string_view key, uint16_t edition) const;
  bool fits(std::string_view key, std::string_view value) const;
  // The edition after one that fits.
  std::string modified(std::string_view key, std::string_view value) const;

 private:
  std::string_view body(std::string_view key, uint16_t edition) const;

  size_t value_bytes_;
  std::string noise_;
};

}  // namespace gyre::cli::bench
