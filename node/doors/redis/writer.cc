#include "node/doors/redis/writer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "base/text.h"

namespace gyre::redis {
namespace {

void append_number(std::string& out, char type, auto number) {
  std::array<char, 24> line{type};
  char* end = std::to_chars(line.begin() + 1, line.end() - 2, number).ptr;
  out.append(line.data(), std::copy_n("\r\n", 2, end) - line.data());
}

std::string_view code_of(Outcome outcome) {
  if (outcome == Outcome::unavailable) return "TRYAGAIN";
  if (outcome == Outcome::unknown) return "TIMEOUT";
  return outcome == Outcome::not_allowed ? "NOPERM" : "ERR";
}

}  // namespace

void Writer::status(std::string_view text) const { out.append(1, '+').append(text).append("\r\n"); }

void Writer::error(std::string_view text, std::string_view code) const {
  out.append(1, '-').append(code).append(1, ' ').append(text).append("\r\n");
}

void Writer::failure(const Reply& reply) const { error(reply.error, code_of(reply.outcome)); }

void Writer::integer(int64_t number) const { append_number(out, ':', number); }

void Writer::bulk(std::string_view bytes) const {
  append_number(out, '$', bytes.size());
  out.append(bytes).append("\r\n");
}

void Writer::prose(std::string_view text) const {
  if (protocol == Protocol::resp2) return bulk(text);
  constexpr std::string_view kFormat = "txt:";
  append_number(out, '=', kFormat.size() + text.size());
  out.append(kFormat).append(text).append("\r\n");
}

void Writer::array(size_t items) const { append_number(out, '*', items); }

void Writer::set(size_t items) const { append_number(out, protocol == Protocol::resp3 ? '~' : '*', items); }

void Writer::map(size_t pairs) const {
  protocol == Protocol::resp3 ? append_number(out, '%', pairs) : array(2 * pairs);
}

std::string excerpt(std::string_view word) { return printable(word.substr(0, 64)); }

std::string wrong_count(std::string_view command) {
  return fmt::format("wrong number of arguments for '{}' command", command);
}

}  // namespace gyre::redis
