// How bytes, times and cursors are spelt as text, and read back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace gyre {

bool is_utf8(std::string_view bytes);

// Appends UTF-8 as a JSON string, in ASCII: some control characters lie beyond it, and JSON would let them
// through to a terminal.
void append_ascii_string(std::string& json, std::string_view utf8);
// Escapes only what JSON must.
void append_utf8_string(std::string& json, std::string_view utf8);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

inline constexpr std::string_view kBase64Suffix = "_base64";
// Calls `take` with a name and UTF-8: these, or `name_base64` and Base64 if the bytes are not UTF-8.
void spell_named(std::string_view name, std::string_view bytes, const auto& take) {
  if (is_utf8(bytes)) return take(name, bytes);
  take(std::string(name).append(kBase64Suffix), to_base64(bytes));
}

// RFC 3339 in UTC, to the millisecond if that is exact and otherwise to the microsecond.
std::string format_timestamp(WallTime time);
std::optional<WallTime> parse_timestamp(std::string_view text);

// Needs no quoting in a shell or a URL. It has a checksum, which covers the order that the cursor is a place
// in.
std::string cursor_text(std::string_view cursor, std::string_view order_by, bool reverse);
// No text is no cursor. Throws std::invalid_argument.
std::string parse_cursor(std::string_view text, std::string_view order_by, bool reverse);

}  // namespace gyre
