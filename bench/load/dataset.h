// Numbered records that follow from a seed. Keys vary in length and spelling, and values are JSON documents
// of one size that name their own number. So whatever is read can be checked, with no memory of the writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gyre::test::load {

inline constexpr uint64_t kGroup = 10;  // So many neighbours share a customer, or a key that has sort keys.
inline constexpr uint64_t kCheapPrice = 500;

// As they are, or as they stand within a JSON string.
enum class Quotes : uint8_t { bare, escaped };

class Dataset {
 public:
  // A value needs 100 bytes.
  Dataset(uint64_t seed, size_t value_bytes);

  std::string key(uint64_t record) const;
  std::string customer(uint64_t record) const;
  uint64_t price(uint64_t record) const { return hash(record) % 1000; }
  // It lasts until the next call of this or of `record_of`.
  std::string_view value(uint64_t record, Quotes quotes = Quotes::bare);

  // Nothing unless it is some record's, byte for byte.
  std::optional<uint64_t> record_of(std::string_view value, Quotes quotes);
  bool is_key(std::string_view key) const;

 private:
  uint64_t hash(uint64_t record) const;

  uint64_t salt_;
  size_t value_bytes_;
  std::string noise_;
  std::string value_;
};

// The digits at the start of the text, or zero.
uint64_t leading_number(std::string_view text, int base = 10);

}  // namespace gyre::test::load
