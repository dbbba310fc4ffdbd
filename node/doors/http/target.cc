#include "node/doors/http/target.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include <fmt/format.h>
#include <kj/encoding.h>

#include "base/text.h"

namespace gyre::http {
namespace {

constexpr size_t kMaxParameters = 256;
constexpr size_t kMaxQuotedBytes = 64;

// Removes all up to the first `separator`, and that too.
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

}  // namespace

// Boost.URL is not used, since it refuses what people type to curl, such as ?where=price<5.
Target split_target(std::string_view target) {
  Target parts{.path = take_until('?', target), .query = target};
  if (constexpr std::string_view kScheme = "http://"; parts.path.starts_with(kScheme)) {
    parts.path.remove_prefix(kScheme.size());
    parts.authority = parts.path.substr(0, parts.path.find('/'));
    parts.path = parts.path == parts.authority ? "/" : parts.path.substr(parts.authority->size());
  }
  return parts;
}

std::string percent_decoded(std::string_view text, bool plus_is_space) {
  if (text.find_first_of("%+") == std::string_view::npos) return std::string(text);
  const auto bytes = kj::decodeBinaryUriComponent({text.data(), text.size()}, {false, plus_is_space});
  if (bytes.hadErrors)
    throw std::invalid_argument("a % in a URL needs two hex digits. Write % itself as %25");
  return {bytes.begin(), bytes.end()};
}

Parameters::Pairs split_query(std::string_view query) {
  Parameters::Pairs pairs;
  while (!query.empty()) {
    std::string_view pair = take_until('&', query);
    if (pair.empty()) continue;
    const std::string_view name = take_until('=', pair);
    pairs.emplace_back(percent_decoded(name, true), percent_decoded(pair, true));
  }
  return pairs;
}

Parameters::Parameters(Pairs pairs, const std::vector<std::string_view>& known) : pairs_(std::move(pairs)) {
  if (pairs_.size() > kMaxParameters)
    throw std::invalid_argument(fmt::format("a request has at most {} parameters", kMaxParameters));
  for (const auto& [name, value] : pairs_) {
    if (std::ranges::find(known, name) != known.end()) continue;
    throw std::invalid_argument(fmt::format("there is no parameter '{}' here, where there are {}{}",
                                            printable(name.substr(0, kMaxQuotedBytes)),
                                            known.empty() ? "none" : "only ", fmt::join(known, ", ")));
  }
}

std::vector<std::string> Parameters::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [given, value] : pairs_) {
    if (given == name) values.push_back(value);
  }
  return values;
}

std::vector<std::string> Parameters::list(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    std::string_view rest = value;
    do items.emplace_back(take_until(',', rest));
    while (!rest.empty());
  }
  return items;
}

std::optional<std::string> Parameters::text(std::string_view name) const {
  std::vector<std::string> values = all(name);
  if (values.size() > 1) throw std::invalid_argument(fmt::format("the parameter '{}' is given twice", name));
  return values.empty() ? std::nullopt : std::optional(std::move(values.front()));
}

bool Parameters::flag(std::string_view name) const {
  const std::optional<std::string> value = text(name);
  if (!value || value == "false") return false;
  if (!value->empty() && value != "true") refuse(name, "true or false");
  return true;
}

std::optional<Duration> Parameters::duration(std::string_view name) const {
  const std::optional<std::string> value = text(name);
  try {
    return value ? std::optional(parse_duration(*value)) : std::nullopt;
  } catch (const std::invalid_argument&) {
    refuse(name, "a time with its unit, such as 250ms, 30s, 5m, 2h or 7d");
  }
}

std::optional<int64_t> Parameters::integer(std::string_view name, int64_t least, int64_t most) const {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  int64_t number = 0;
  const char* end = value->data() + value->size();
  const auto [stop, error] = std::from_chars(value->data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most)
    refuse(name, fmt::format("a whole number from {} to {}", least, most));
  return number;
}

void Parameters::refuse(std::string_view name, std::string_view wanted) const {
  throw std::invalid_argument(fmt::format("the parameter '{}' is {}, and not '{}'", name, wanted,
                                          printable(text(name)->substr(0, kMaxQuotedBytes))));
}

}  // namespace gyre::http
