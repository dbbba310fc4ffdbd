// The format `gyre`: one record as one object on one line of ASCII, with its newline.
//
//     {"key":"k","sort":7,"value":"v","version":"...","expires":"2030-01-01T00:00:00.000Z"}
//
// Bytes that are not UTF-8 come as `key_base64`, `sort_base64`, `value_base64` or `siblings_base64`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wire/request.h"

namespace gyre {

void append_entry_json(std::string& json, std::string_view key, const Entry& entry,
                       std::span<const Hop> path = {});
std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path = {});
// With no value.
std::string write_json(std::string_view key, const Entry& written, std::span<const Hop> path = {});

// Appends `"name":TERM`. Numbers are exact, and text that is not UTF-8 comes as `name_base64`.
void append_term_member(std::string& json, std::string_view name, std::string_view term);

struct EntryLine {
  std::optional<std::string> key;
  std::optional<std::string> sort;
  std::optional<std::string> value;
  std::vector<std::string> siblings;
  // With no `expires`, a record that has a `version` never expires, and any other gets its table's ttl.
  std::optional<WallTime> expires;
  // Names, each with a string's text or with another scalar as it was written.
  std::vector<std::pair<std::string, std::string>> foreign;
};

// The Puts that restore the record: one, or one for each sibling. Each Request has only its action and its
// sort key. Throws std::invalid_argument.
std::vector<Request> puts_of(EntryLine line);

// Keeps its buffers from one line to the next.
class EntryReader {
 public:
  // Members with these names go to EntryLine::foreign. Any other that a record does not have is refused.
  explicit EntryReader(std::vector<std::string> foreign = {});
  ~EntryReader();

  // The line has a key. Both throw std::invalid_argument, which names the cause.
  EntryLine parse(std::string_view line);
  std::vector<Request> read(std::string_view line) { return puts_of(parse(line)); }

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<std::string> foreign_;
};

}  // namespace gyre
