#include "bench/load/dataset.h"

#include <array>
#include <charconv>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/compile.h>
#include <xxhash.h>

#include "base/random.h"

namespace gyre::test::load {
namespace {

constexpr size_t kNoiseStarts = 1 << 16;
constexpr auto kKeyPrefixes = std::to_array<std::string_view>(
    {"u", "cart", "user", "order", "event", "session", "invoice.eu", "device-state"});

}  // namespace

uint64_t leading_number(std::string_view text, int base) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

Dataset::Dataset(uint64_t seed, size_t value_bytes)
    : value_bytes_(value_bytes), noise_(value_bytes + kNoiseStarts, ' ') {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  Random random(seed);
  salt_ = random.next();
  for (char& byte : noise_) byte = random.pick(kLetters);
}

uint64_t Dataset::hash(uint64_t record) const { return XXH3_64bits_withSeed(&record, sizeof(record), salt_); }

std::string Dataset::key(uint64_t record) const {
  const uint64_t bits = hash(record);
  return fmt::format(FMT_COMPILE("{}:{}:{}"), kKeyPrefixes[bits >> 61],
                     std::string_view(noise_).substr((bits >> 32) % kNoiseStarts, 2 + bits % 11), record);
}

bool Dataset::is_key(std::string_view key) const {
  return key == this->key(leading_number(key.substr(key.rfind(':') + 1)));
}

// An odd factor gives no two groups the same one.
std::string Dataset::customer(uint64_t record) const {
  return fmt::format(FMT_COMPILE("c{:x}"), (record / kGroup * 0x9e3779b97f4b + salt_) % (uint64_t{1} << 48));
}

std::string_view Dataset::value(uint64_t record, Quotes quotes) {
  const uint64_t bits = hash(record);
  std::array<char, 128> head;
  value_.assign(head.data(),
                fmt::format_to(head.data(),
                               FMT_COMPILE(R"({{"id":{},"customer":"{}","region":"r{}","price":{},"note":")"),
                               record, customer(record), (bits >> 16) % 20, price(record)));
  const size_t note_bytes = value_bytes_ - value_.size() - 2;
  if (quotes == Quotes::escaped) boost::replace_all(value_, "\"", "\\\"");
  return value_.append(noise_, (bits >> 24) % kNoiseStarts, note_bytes)
      .append(quotes == Quotes::bare ? "\"}" : "\\\"}");
}

std::optional<uint64_t> Dataset::record_of(std::string_view value, Quotes quotes) {
  const uint64_t record = leading_number(value.substr(value.find(':') + 1));
  return value == this->value(record, quotes) ? std::optional(record) : std::nullopt;
}

}  // namespace gyre::test::load
