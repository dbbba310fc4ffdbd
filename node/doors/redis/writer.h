// Spells the parts of a reply, in RESP2 or RESP3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "wire/request.h"

namespace gyre::redis {

enum class Protocol : uint8_t { resp2 = 2, resp3 = 3 };

// For a reply that is put together from those to many requests.
inline constexpr size_t kMaxGatheredBytes = 64 * kMiB;

inline constexpr std::string_view kSyntaxError = "syntax error";
inline constexpr std::string_view kNoInteger = "value is not an integer or out of range";

struct Writer {
  std::string& out;
  Protocol protocol = Protocol::resp2;

  // The text of these two must be printable.
  void status(std::string_view text) const;
  void error(std::string_view text, std::string_view code = "ERR") const;
  // The error for a request that was not done.
  void failure(const Reply& reply) const;

  void ok() const { out += "+OK\r\n"; }
  void null() const { out += protocol == Protocol::resp3 ? "_\r\n" : "$-1\r\n"; }
  void integer(int64_t number) const;
  void bulk(std::string_view bytes) const;
  // For people to read, so that a client shows it without quotes.
  void prose(std::string_view text) const;

  // The items, or the names and values in turn, are to follow.
  void array(size_t items) const;
  void set(size_t items) const;
  void map(size_t pairs) const;
};

// A client's word as an error may quote it.
std::string excerpt(std::string_view word);
std::string wrong_count(std::string_view command);

}  // namespace gyre::redis
