#include "present/entry_json.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>
#include <simdjson.h>

#include "base/text.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre {
namespace {

void append_name(std::string& json, std::string_view name) { json.append(1, '"').append(name).append("\":"); }

void append_member(std::string& json, std::string_view name, std::string_view bytes) {
  spell_named(name, bytes, [&](std::string_view spelt_name, std::string_view text) {
    append_name(json, spelt_name);
    append_ascii_string(json, text);
  });
}

void append_head(std::string& json, std::string_view key, const Entry& entry) {
  append_member(json += '{', "key", key);
  if (!entry.sort.empty()) append_term_member(json += ',', "sort", entry.sort);
}

void append_siblings(std::string& json, const std::vector<std::string>& siblings) {
  const bool as_text = std::ranges::all_of(siblings, is_utf8);
  append_name(json += ',', as_text ? "siblings" : "siblings_base64");
  for (char before = '['; const std::string& sibling : siblings)
    append_ascii_string(json += std::exchange(before, ','), as_text ? sibling : to_base64(sibling));
  json += ']';
}

void append_tail(std::string& json, const Entry& entry, std::span<const Hop> path) {
  append_member(json += ',', "version", to_string(entry.version));
  if (entry.expires != kNeverExpires) append_member(json += ',', "expires", format_timestamp(entry.expires));
  if (!entry.context.empty()) append_member(json += ',', "context", entry.context);
  for (const char* before = R"(,"trace":[{)"; const Hop& hop : path) {
    append_member(json += std::exchange(before, "},{"), "peer", hop.peer);
    append_member(json += ',', "part", name_of(hop.part));
  }
  json += path.empty() ? "}\n" : "}]}\n";
}

template <class Value>
Value checked(simdjson::simdjson_result<Value> result, std::string_view expected) {
  Value value{};
  const simdjson::error_code error = std::move(result).get(value);
  if (error == simdjson::SUCCESS) return value;
  if (error == simdjson::INCORRECT_TYPE) throw std::invalid_argument(std::string(expected));
  throw std::invalid_argument(fmt::format("it is not valid JSON. {}", simdjson::error_message(error)));
}

std::string read_bytes(simdjson::ondemand::value value, bool as_text) {
  const std::string_view text =
      checked(value.get_string(), "a key, a value, a version and an expiry time are each a JSON string");
  if (as_text) return std::string(text);
  if (std::optional<std::string> bytes = from_base64(text)) return std::move(*bytes);
  throw std::invalid_argument(fmt::format("'{}' is not base64", printable(text.substr(0, 40))));
}

bool is_string(simdjson::ondemand::value value) { return value.raw_json_token().starts_with('"'); }

std::string read_scalar(simdjson::ondemand::value value) {
  if (is_string(value)) return read_bytes(value, true);
  const std::string_view token = value.raw_json_token();
  return std::string(token.substr(0, token.find_first_of(" \t\r\n")));
}

std::string read_sort(simdjson::ondemand::value value, bool as_text) {
  if (is_string(value)) return read_bytes(value, as_text);
  std::string number = read_scalar(value);
  if (!as_text || !number_term(number))
    throw std::invalid_argument("a sort key is a JSON string or a number");
  return number;
}

WallTime read_expiry(const std::string& text) {
  if (const auto time = parse_timestamp(text)) return *time;
  throw std::invalid_argument(
      fmt::format("'{}' is not a time like 2030-01-31T12:00:00Z", printable(text.substr(0, 40))));
}

void take_member(EntryLine& line, std::string_view name, simdjson::ondemand::value member) {
  const bool as_text = !name.ends_with(kBase64Suffix);
  const std::string_view stem = name.substr(0, name.size() - (as_text ? 0 : kBase64Suffix.size()));
  if (stem == "key") {
    line.key = read_bytes(member, as_text);
  } else if (stem == "sort") {
    line.sort = read_sort(member, as_text);
  } else if (stem == "value") {
    line.value = read_bytes(member, as_text);
  } else if (stem == "siblings") {
    for (auto sibling : checked(member.get_array(), "siblings are a JSON array"))
      line.siblings.push_back(read_bytes(checked(sibling, ""), as_text));
  } else if (name == "expires") {
    line.expires = read_expiry(read_bytes(member, true));
  } else if (name == "version") {
    read_bytes(member, true);
    line.expires = line.expires.value_or(kNeverExpires);
  } else if (name != "context" && name != "trace") {
    throw std::invalid_argument(fmt::format("a record has `key`, `sort`, `value` and `expires`, but no '{}'",
                                            printable(name.substr(0, 40))));
  }
}

}  // namespace

void append_term_member(std::string& json, std::string_view name, std::string_view term) {
  if (tag_of(term) == Tag::text) return append_member(json, name, spelling(term));
  append_name(json, name);
  json += spelling(term);
}

void append_entry_json(std::string& json, std::string_view key, const Entry& entry,
                       std::span<const Hop> path) {
  append_head(json, key, entry);
  append_member(json += ',', "value", entry.value);
  if (!entry.siblings.empty()) append_siblings(json, entry.siblings);
  append_tail(json, entry, path);
}

std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path) {
  std::string json;
  append_entry_json(json, key, entry, path);
  return json;
}

std::string write_json(std::string_view key, const Entry& written, std::span<const Hop> path) {
  std::string json;
  append_head(json, key, written);
  append_tail(json, written, path);
  return json;
}

struct EntryReader::Parser {
  simdjson::ondemand::parser json;
  std::string padded;
};

EntryReader::EntryReader(std::vector<std::string> foreign)
    : parser_(std::make_unique<Parser>()), foreign_(std::move(foreign)) {}
EntryReader::~EntryReader() = default;

EntryLine EntryReader::parse(std::string_view line) {
  std::string& padded = parser_->padded;
  padded.reserve(line.size() + simdjson::SIMDJSON_PADDING);
  padded = line;
  auto document = checked(parser_->json.iterate(padded.data(), padded.size(), padded.capacity()), "");
  EntryLine entry;
  for (auto member : checked(document.get_object(), "a record is a JSON object")) {
    auto field = checked(member, "");
    const std::string_view name = checked(field.unescaped_key(), "");
    if (std::ranges::find(foreign_, name) == foreign_.end()) {
      take_member(entry, name, field.value());
    } else {
      entry.foreign.emplace_back(name, read_scalar(field.value()));
    }
  }
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
    throw std::invalid_argument("more follows the record on its line");
  if (!entry.key) throw std::invalid_argument("the record has no `key`");
  return entry;
}

std::vector<Request> puts_of(EntryLine line) {
  if (line.siblings.empty()) {
    if (!line.value) throw std::invalid_argument("the record has no `value`");
    line.siblings.push_back(std::move(*line.value));
  }

  std::vector<Request> puts;
  puts.reserve(line.siblings.size());
  for (std::string& value : line.siblings) {
    puts.push_back(
        {.action = Put{.key = line.key.value(), .value = std::move(value), .expires = line.expires},
         .sort = line.sort});
  }
  return puts;
}

}  // namespace gyre
