// Stored keys: the one ordered space in which records are kept, placed, moved and scanned.
//
//     table (4) | token (8) | length of the key (2) | key | sort key
//     table (4) | key, escaped and ended | sort key                      in a range table
//
// A stored key never depends on the placement, and the token only orders it: two keys with one token
// remain two keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "ring/ids.h"

namespace gyre {

using Token = uint64_t;

// The first half of MurmurHash3 x64 128, with seed 0.
Token token_of(std::string_view key);

inline constexpr size_t kShortestStoredKey = 6;

// `sort` is a term, or empty in a table that has no sort keys.
std::string stored_key(TableId table, std::string_view key, std::string_view sort = {});
// The user's key within a stored key, or as much of one as a position has.
std::string user_key(std::string_view stored);
// All that follows that.
std::string_view sort_part(std::string_view stored);
// What the stored keys of all its sort keys start with.
inline std::string_view partition_of(std::string_view stored) {
  return stored.substr(0, stored.size() - sort_part(stored).size());
}

// Where the Paxos state of a stored key is kept: right behind it, so that it moves and heals with it.
std::string proposal_key(std::string_view stored);
std::string_view subject_of_proposal(std::string_view proposal_key);

std::string table_prefix(TableId table);
inline std::string_view without_table(std::string_view stored) { return stored.substr(sizeof(TableId)); }

// The place just before every key of `table` with this token or a higher one.
std::string position(TableId table, Token token);
// In a range table: the place just before this key, and so before all that start with it.
std::string position_before(TableId table, std::string_view key);
// The first place after `stored`.
std::string position_after(std::string_view stored);

// The table and the token of a stored key, or of any position: missing bytes count as zero.
inline TableId table_at(std::string_view position) { return TableId{load_padded<uint32_t>(position, 0)}; }
inline Token token_at(std::string_view position) { return load_padded<Token>(position, sizeof(TableId)); }

enum class Direction : uint8_t { forward, backward };

struct KeyRange {
  std::string begin;
  std::string end;  // Exclusive.

  bool empty() const { return begin >= end; }
  bool contains(std::string_view key) const { return key >= begin && key < end; }
  bool operator==(const KeyRange&) const = default;
};

// The ends of a range, as a walk meets them.
auto& near_end(auto& range, Direction direction) {
  return direction == Direction::forward ? range.begin : range.end;
}
auto& far_end(auto& range, Direction direction) {
  return direction == Direction::forward ? range.end : range.begin;
}

KeyRange intersection(const KeyRange& a, const KeyRange& b);
// The first place after all that starts with `prefix`, which must have a byte other than ff.
std::string prefix_end(std::string_view prefix);
inline KeyRange starting_with(std::string_view prefix) { return {std::string(prefix), prefix_end(prefix)}; }

// Those of one partition key.
inline KeyRange records_of(TableId table, std::string_view key) {
  return starting_with(stored_key(table, key));
}
KeyRange whole_table(TableId table);
// In a range table: the keys from one on and before another, where those are given.
KeyRange keys_between(TableId table, const std::optional<std::string>& from,
                      const std::optional<std::string>& to);
// Those of all the users' tables.
inline KeyRange shared_keys() { return {position(TableId::standard, 0), position(TableId::hints, 0)}; }

// The part of the ring, from 0 to 1, that a range within one table covers.
double width(const KeyRange& range);

}  // namespace gyre
