#include "cli/bench/records.h"

#include <charconv>

#include <fmt/format.h>

#include "base/random.h"
#include "ring/key.h"

namespace gyre::cli::bench {
namespace {

// A value is its edition in hexadecimal, and then a stretch of noise that the key and the edition choose.
constexpr size_t kEditionDigits = 4;
constexpr size_t kStretches = 1 << 16;

uint16_t edition_of(std::string_view value) {
  uint16_t edition = 0;
  std::from_chars(value.data(), value.data() + kEditionDigits, edition, 16);
  return edition;
}

}  // namespace

Records::Records(size_t value_bytes) : value_bytes_(value_bytes), noise_(value_bytes + kStretches, ' ') {
  Random random(0);
  for (char& byte : noise_) byte = static_cast<char>('a' + random.below(26));
}

// An odd factor permutes the numbers, and the golden ratio's spreads any run of them evenly.
std::string Records::key(uint64_t number) {
  return fmt::format("user{:016x}", (number + 1) * 0x9e3779b97f4a7c15);
}

std::vector<std::string> Records::borders() {
  std::vector<std::string> borders;
  for (int digit = 1; digit < 16; ++digit) borders.push_back(fmt::format("user{:x}", digit));
  return borders;
}

std::string Records::value(std::string_view key, uint16_t edition) const {
  return fmt::format("{:0{}x}", edition, kEditionDigits).append(body(key, edition));
}

bool Records::fits(std::string_view key, std::string_view value) const {
  return value.size() == value_bytes_ && value.substr(kEditionDigits) == body(key, edition_of(value));
}

std::string Records::modified(std::string_view key, std::string_view value) const {
  return this->value(key, static_cast<uint16_t>(edition_of(value) + 1));
}

std::string_view Records::body(std::string_view key, uint16_t edition) const {
  return std::string_view(noise_).substr((token_of(key) + edition) % kStretches,
                                         value_bytes_ - kEditionDigits);
}

}  // namespace gyre::cli::bench
