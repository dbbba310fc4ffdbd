#include "present/spelling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <boost/crc.hpp>
#include <fmt/core.h>
#include <kj/encoding.h>
#include <simdjson.h>

namespace gyre {
namespace {

constexpr size_t kChecksumDigits = 8;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet escaped_from(unsigned first_high) {
  ByteSet set{};
  for (unsigned byte = 0; byte < set.size(); ++byte)
    set[byte] = byte < ' ' || byte == '"' || byte == '\\' || byte >= first_high;
  return set;
}

void append_code_unit(std::string& json, uint32_t unit) {
  json += "\\u";
  for (const int shift : {12, 8, 4, 0}) json += "0123456789abcdef"[unit >> shift & 0xf];
}

// Returns the number of bytes in the first character.
size_t append_escape(std::string& json, std::string_view utf8) {
  constexpr std::string_view kNamed = "\"\\\n\r\t\b\f";
  if (const size_t named = kNamed.find(utf8[0]); named != std::string_view::npos) {
    json += '\\';
    json += R"("\nrtbf)"[named];
    return 1;
  }
  const auto lead = static_cast<uint8_t>(utf8[0]);
  const auto ones = static_cast<size_t>(std::countl_one(lead));
  const size_t size = std::max<size_t>(ones, 1);
  uint32_t code = lead & (0x7fU >> ones);
  for (const char byte : utf8.substr(1, size - 1)) code = code << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  if (code > 0xffff) {
    append_code_unit(json, 0xd800 + ((code - 0x10000) >> 10));
    code = 0xdc00 + (code & 0x3ff);
  }
  append_code_unit(json, code);
  return size;
}

void append_string(std::string& json, std::string_view utf8, const ByteSet& escaped) {
  json += '"';
  size_t begin = 0;
  for (size_t at = 0; at < utf8.size();) {
    if (escaped[static_cast<uint8_t>(utf8[at])]) {
      json.append(utf8, begin, at - begin);
      begin = at += append_escape(json, utf8.substr(at));
    } else {
      ++at;
    }
  }
  json.append(utf8, std::min(begin, utf8.size())) += '"';
}

}  // namespace

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

void append_ascii_string(std::string& json, std::string_view utf8) {
  static constexpr ByteSet kEscaped = escaped_from(0x7f);
  append_string(json, utf8, kEscaped);
}

void append_utf8_string(std::string& json, std::string_view utf8) {
  static constexpr ByteSet kEscaped = escaped_from(0x100);
  append_string(json, utf8, kEscaped);
}

std::string to_base64(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  return bytes;
}

std::string format_timestamp(WallTime time) {
  const Duration since = time.time_since_epoch();
  return absl::FormatTime(since % 1ms == 0s ? "%Y-%m-%dT%H:%M:%E3SZ" : "%Y-%m-%dT%H:%M:%E6SZ",
                          absl::FromUnixMicros(since.count()), absl::UTCTimeZone());
}

std::optional<WallTime> parse_timestamp(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  return WallTime(Duration(absl::ToUnixMicros(std::max(time, absl::UnixEpoch()))));
}

std::string cursor_text(std::string_view cursor, std::string_view order_by, bool reverse) {
  const std::string hex = kj::encodeHex(kj::arrayPtr(cursor.data(), cursor.size()).asBytes()).cStr();
  const std::string covered = fmt::format("{} {} {}", hex, reverse, order_by);
  boost::crc_32_type crc;
  crc.process_bytes(covered.data(), covered.size());
  return fmt::format("{:0{}x}{}", crc.checksum(), kChecksumDigits, hex);
}

std::string parse_cursor(std::string_view text, std::string_view order_by, bool reverse) {
  if (text.empty()) return "";
  const std::string_view hex = text.substr(std::min(kChecksumDigits, text.size()));
  const auto bytes = kj::decodeHex(kj::arrayPtr(hex.data(), hex.size()));
  std::string cursor(bytes.begin(), bytes.end());
  if (cursor_text(cursor, order_by, reverse) == text) return cursor;
  throw std::invalid_argument(
      "this is not a cursor, or not all of one, or it is from another order or direction");
}

}  // namespace gyre
