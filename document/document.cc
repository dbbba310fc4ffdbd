#include "document/document.h"

#include <algorithm>
#include <utility>

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>
#include <simdjson.h>

namespace gyre {
namespace {

namespace json = simdjson::ondemand;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// A field, and what is left of its path at some place in a document.
struct Trail {
  size_t field;
  std::string_view rest;
};
using Trails = absl::InlinedVector<Trail, 8>;

Trails trails_of(std::span<const std::string> fields) {
  Trails trails;
  for (const std::string& field : fields) trails.push_back({trails.size(), field});
  return trails;
}

void follow(const Trails& trails, std::string_view name, Trails& onward) {
  for (const auto& [field, rest] : trails) {
    // The first bytes settle nearly every case, and with no call.
    if (rest.empty() || (!name.empty() && rest.front() != name.front()) || !rest.starts_with(name)) continue;
    if (rest.size() == name.size()) {
      onward.push_back({field, {}});
    } else if (rest[name.size()] == '.' && rest.size() > name.size() + 1) {
      onward.push_back({field, rest.substr(name.size() + 1)});
    }
  }
}

Trails into_element(const Trails& trails, size_t index) {
  if (trails.empty()) return {};
  Trails onward = trails;
  follow(trails, fmt::format_int(index).c_str(), onward);
  // Nested arrays could otherwise double the trails at each level.
  std::ranges::sort(onward, {}, [](const Trail& trail) { return std::pair(trail.field, trail.rest.size()); });
  const auto same = [](const Trail& a, const Trail& b) {
    return a.field == b.field && a.rest.size() == b.rest.size();
  };
  onward.erase(std::ranges::unique(onward, same).begin(), onward.end());
  return onward;
}

bool any_ends(const Trails& trails) {
  return std::ranges::any_of(trails, [](const Trail& trail) { return trail.rest.empty(); });
}

std::string_view trimmed(std::string_view token) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
  return token;
}

// What lies between a string's quotes, given where that starts, and whether it has any escape.
struct RawString {
  explicit RawString(const char* start) {
    const char* end = start;
    for (; *end != '"'; ++end) {
      if (*end != '\\') continue;
      escaped = true;
      ++end;
    }
    text = {start, end};
  }

  std::string_view text;
  bool escaped = false;
};

// Returns what `visit` says of the value, or false if there is not just one. simdjson checks only what is
// visited. It has other calls for a document that is a scalar, which is why the value goes into an array.
bool parse(std::string_view value, const auto& visit) {
  thread_local json::parser parser;
  thread_local std::string padded;
  if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
  padded.reserve(value.size() + 2 + simdjson::SIMDJSON_PADDING);
  padded.assign(1, '[').append(value).push_back(']');

  json::document document;
  json::array wrapper;
  if (parser.iterate(padded.data(), padded.size(), padded.capacity()).get(document) != 0 ||
      document.get_array().get(wrapper) != 0)
    return false;
  size_t values = 0;
  for (auto element : wrapper) {
    if (element.error() != 0 || ++values > 1 || !visit(element.value_unsafe())) return false;
  }
  return values == 1 && document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

// Visits the members of an object or the elements of an array, each with its name as it was written, if it
// has one, and the trails that lead into it. Returns false for anything malformed, or if `visit` does.
bool for_each_member(json::value container, json::json_type type, const Trails& trails, const auto& visit) {
  if (type == json::json_type::array) {
    json::array array;
    if (container.get_array().get(array) != 0) return false;
    for (size_t index = 0; auto element : array) {
      if (element.error() != 0 || !visit(std::nullopt, element.value_unsafe(), into_element(trails, index++)))
        return false;
    }
    return true;
  }
  json::object object;
  if (container.get_object().get(object) != 0) return false;
  for (auto member : object) {
    if (member.error() != 0) return false;
    json::field& field = member.value_unsafe();
    const RawString raw(field.key().raw());
    std::string_view name = raw.text;
    if (raw.escaped && field.unescaped_key().get(name) != 0) return false;
    Trails onward;
    follow(trails, name, onward);
    if (!visit(raw.text, field.value(), onward)) return false;
  }
  return true;
}

bool is_container(json::json_type type) {
  return type == json::json_type::object || type == json::json_type::array;
}

bool gather(json::value value, const Trails& trails, size_t depth, std::vector<std::vector<Term>>& terms) {
  json::json_type type{};
  if (value.type().get(type) != 0) return false;
  if (is_container(type)) {
    return depth < kMaxJsonDepth && for_each_member(
                                        value, type, trails,
                                        [&](const auto&, json::value member, const Trails& onward) {
                                          return gather(member, onward, depth + 1, terms);
                                        });
  }
  std::optional<Term> term;
  const std::string_view token = trimmed(value.raw_json_token());
  if (type == json::json_type::string) {
    std::string_view text = token.substr(1, token.size() - 2);
    const bool escaped = text.find('\\') != std::string_view::npos;
    if ((escaped ? value.get_string().get(text) : value.get_raw_json_string().error()) != 0) return false;
    if (!any_ends(trails)) return true;
    term = text_term(text);
  } else {
    if (!any_ends(trails) && is_plain_number(token)) return true;
    term = type == json::json_type::number ? number_term(token) : literal_term(token);
  }
  for (const Trail& trail : trails) {
    if (term && trail.rest.empty()) terms[trail.field].push_back(*term);
  }
  return term.has_value();
}

// Appends what the trails lead to in the value. Returns whether there was anything.
bool prune(json::value value, const Trails& trails, std::string& out) {
  if (any_ends(trails)) {
    out += trimmed(simdjson::to_json_string(value).value());
    return true;
  }
  const json::json_type type = value.type();
  if (trails.empty() || !is_container(type)) return false;
  const size_t start = out.size();
  for_each_member(value, type, trails,
                  [&](std::optional<std::string_view> name, json::value member, const Trails& onward) {
                    const size_t before = out.size();
                    out += before > start ? ',' : name ? '{' : '[';
                    if (name) out.append(1, '"').append(*name).append("\":");
                    if (!prune(member, onward, out)) out.resize(before);
                    return true;
                  });
  if (out.size() > start) out += type == json::json_type::object ? '}' : ']';
  return out.size() > start;
}

}  // namespace

size_t Document::watch(std::string_view field) {
  const auto number = static_cast<size_t>(std::ranges::find(fields_, field) - fields_.begin());
  if (number == fields_.size()) fields_.emplace_back(field);
  terms_.resize(fields_.size());
  return number;
}

bool Document::read(std::string_view value) {
  const auto forget = [this] { std::ranges::for_each(terms_, &std::vector<Term>::clear); };
  forget();
  const bool whole =
      parse(value, [this](json::value root) { return gather(root, trails_of(fields_), 0, terms_); });
  if (!whole) forget();
  return whole;
}

std::string project(std::string_view value, std::span<const std::string> fields) {
  std::string kept;
  if (Document().read(value))
    parse(value, [&](json::value root) { return prune(root, trails_of(fields), kept); });
  return kept.empty() ? "{}" : kept;
}

}  // namespace gyre
