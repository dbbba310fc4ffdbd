#include "ring/key.h"

#include <algorithm>
#include <array>

#include <murmurhash.h>

#include "base/bytes.h"
#include "base/escape.h"

namespace gyre {
namespace {

constexpr size_t kTokenOffset = sizeof(TableId);
constexpr size_t kLengthOffset = 12;
constexpr size_t kKeyOffset = 14;

}  // namespace

Token token_of(std::string_view key) {
  std::array<uint64_t, 2> hash{};
  lmmh_x64_128(key.data(), static_cast<unsigned>(key.size()), 0, hash.data());
  return hash[0];
}

std::string stored_key(TableId table, std::string_view key, std::string_view sort) {
  if (is_ordered(table)) return position_before(table, key).append(kEndOfEscaped).append(sort);
  std::string stored(kKeyOffset + key.size() + sort.size(), '\0');
  store_big(stored.data(), static_cast<uint32_t>(table));
  store_big(stored.data() + kTokenOffset, token_of(key));
  store_big(stored.data() + kLengthOffset, static_cast<uint16_t>(key.size()));
  key.copy(stored.data() + kKeyOffset, key.size());
  sort.copy(stored.data() + kKeyOffset + key.size(), sort.size());
  return stored;
}

std::string user_key(std::string_view stored) {
  if (is_ordered(table_at(stored))) return unescaped(without_table(stored));
  return std::string(
      stored.substr(std::min(kKeyOffset, stored.size()), load_padded<uint16_t>(stored, kLengthOffset)));
}

std::string_view sort_part(std::string_view stored) {
  if (!is_ordered(table_at(stored)))
    return stored.substr(std::min(kKeyOffset + load_padded<uint16_t>(stored, kLengthOffset), stored.size()));
  const size_t end = stored.find(kEndOfEscaped, sizeof(TableId));
  return stored.substr(end == std::string_view::npos ? stored.size() : end + kEndOfEscaped.size());
}

std::string proposal_key(std::string_view stored) { return std::string(stored) + '\1'; }

std::string_view subject_of_proposal(std::string_view proposal_key) {
  return proposal_key.substr(0, proposal_key.size() - 1);
}

std::string table_prefix(TableId table) {
  std::string prefix;
  append_big(prefix, static_cast<uint32_t>(table));
  return prefix;
}

std::string position(TableId table, Token token) {
  std::string place = table_prefix(table);
  append_big(place, token);
  return place;
}

std::string position_before(TableId table, std::string_view key) {
  std::string place = table_prefix(table);
  append_escaped(place, key);
  return place;
}

std::string position_after(std::string_view stored) { return std::string(stored) + '\0'; }

KeyRange intersection(const KeyRange& a, const KeyRange& b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

std::string prefix_end(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return end;
}

KeyRange whole_table(TableId table) {
  return {position(table, 0), position(TableId{static_cast<uint32_t>(table) + 1}, 0)};
}

KeyRange keys_between(TableId table, const std::optional<std::string>& from,
                      const std::optional<std::string>& to) {
  const KeyRange whole = whole_table(table);
  return intersection(
      whole, {position_before(table, from.value_or("")), to ? position_before(table, *to) : whole.end});
}

double width(const KeyRange& range) {
  const double end =
      table_at(range.end) == table_at(range.begin) ? static_cast<double>(token_at(range.end)) : 0x1p64;
  return (end - static_cast<double>(token_at(range.begin))) * 0x1p-64;
}

}  // namespace gyre
