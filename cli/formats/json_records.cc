#include "cli/formats/json_records.h"

#include <cctype>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/formats/json_splitter.h"
#include "document/document.h"
#include "present/entry_json.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

// A byte may take six as an escape, and the first sibling comes twice.
constexpr size_t kMaxExportedBytes = 13 * kMaxValueBytes;

// Throws for a text that is known not to be JSON.
[[noreturn]] void refuse_json(std::string_view text, uint64_t line) {
  const std::optional<JsonFault> fault = find_json_fault(text);
  if (!fault)
    throw BadInput(line, fmt::format("JSON nests up to {} deep, and this nests deeper", kMaxJsonDepth));
  const uint64_t faulty_line = line + count_line_ends(text.substr(0, fault->offset));
  require_utf8(text.substr(0, text.find('\n', fault->offset)), line);
  if (faulty_line == line) throw BadInput(line, "this is not valid JSON: " + fault->cause);
  throw BadInput(line, fmt::format("the record that starts here is not valid JSON. On line {}: {}",
                                   faulty_line, fault->cause));
}

// The object at the start of the input, which is not consumed.
std::string_view peek_object(Input& input, size_t most_bytes) {
  if (next_token(input) != '{') {
    const std::string_view ahead = input.peek(1);
    if (ahead.empty()) throw BadInput(input.line(), "the file ends too soon");
    throw BadInput(input.line(), fmt::format("a record is a JSON object, and this is {}",
                                             excerpt(ahead.substr(0, ahead.find_first_of("\r\n")))));
  }
  JsonCursor cursor(input, most_bytes);
  if (const std::optional<std::string_view> object = cursor.value()) return *object;
  const std::string_view seen = input.peek(0).substr(0, cursor.passed());
  if (seen.size() == most_bytes && find_json_fault(seen).value().offset + kKiB > most_bytes)
    throw BadInput(input.line(), "a value has at most 8 MiB, and this record has more");
  refuse_json(seen, input.line());
}

// Passes an object's members up to the value of the first that is wanted, and returns its name as it is
// written.
std::optional<std::string> find_member(JsonCursor& cursor, const auto& wanted) {
  for (bool first = true; first || cursor.accept(','); first = false) {
    const std::string_view quoted = cursor.value().value_or("");
    if (!quoted.starts_with('"')) break;
    std::string name(quoted.substr(1, quoted.size() - 2));
    if (!cursor.accept(':')) break;
    const size_t value_start = cursor.passed();
    const bool found = wanted(name);
    cursor.go_back(value_start);
    if (found) return name;
    if (!cursor.value()) break;
  }
  return std::nullopt;
}

// With '{' an array of objects, and with ']' an empty one.
std::optional<std::string> find_array(JsonCursor& cursor, char first_token) {
  return find_member(cursor,
                     [&](const std::string&) { return cursor.accept('[') && cursor.accept(first_token); });
}

// Passes the wrapper's members after its array.
void refuse_second_array(JsonCursor& cursor, const Input& input) {
  if (const auto second = cursor.accept(',') ? find_array(cursor, '{') : std::nullopt) {
    throw BadInput(input.line(),
                   fmt::format("{} is a second array of objects. Pick one, as with `jq`", excerpt(*second)));
  }
}

class DocumentReader {
 public:
  DocumentReader(Input& input, const Table& table, const Reading& how, const RecordSink& sink)
      : input_(input),
        sink_(sink),
        key_field_(how.key_field),
        sort_field_(how.sort_field),
        sorted_(table.sort_key != SortKey::none) {}

  void read(bool may_be_wrapped) {
    if (may_be_wrapped && next_token(input_) == '{' && !starts_with_record() && enter_wrapper()) {
      read_array();
      return leave_wrapper();
    }
    while (const std::optional<char> token = next_token(input_)) token == '[' ? read_array() : read_record();
  }

 private:
  bool accept(char wanted) {
    const bool found = next_token(input_) == wanted;
    input_.skip(found ? 1 : 0);
    return found;
  }

  // It does if the first object has a key, is not alone, or is broken.
  bool starts_with_record() {
    JsonCursor cursor(input_, kMaxValueBytes);
    const std::optional<std::string_view> first = cursor.value();
    if (!first) return cursor.passed() < kMaxValueBytes;
    const std::string_view named = key_field_;
    return first_present(*first, named.empty() ? std::span<const std::string_view>(kUsualKeyFields)
                                               : std::span(&named, 1)) ||
           cursor.token();
  }

  bool enter_wrapper() {
    JsonCursor cursor(input_, kMaxValueBytes);
    cursor.accept('{');
    const size_t members = cursor.passed();
    std::optional<std::string> name = find_array(cursor, '{');
    if (!name) {
      cursor.go_back(members);
      name = find_array(cursor, ']');
    }
    if (!name) return false;
    const size_t array = cursor.passed();
    // After a short array, such as a schema, a second is found before anything is stored.
    if (cursor.value()) refuse_second_array(cursor, input_);
    sink_.note(fmt::format("Records come from the array {}.", excerpt(*name)));
    input_.skip(array);
    return true;
  }

  void leave_wrapper() {
    JsonCursor cursor(input_, kMaxValueBytes);
    refuse_second_array(cursor, input_);
    input_.skip(cursor.passed());
    if (!accept('}') || next_token(input_))
      throw BadInput(input_.line(), "the file should end with the object that wraps the records");
  }

  void read_array() {
    accept('[');
    while (!accept(']')) {
      read_record();
      if (accept(',') || next_token(input_) == ']') continue;
      throw BadInput(input_.line(), next_token(input_) ? "a comma is missing between two records"
                                                       : "the file ends within an array");
    }
  }

  void read_record() {
    const std::string_view object = peek_object(input_, kMaxValueBytes);
    const uint64_t line = input_.line();
    if (!document_.watches_any()) choose_fields(object);
    if (!document_.read(object)) refuse_json(object, line);
    Request put{Put{scalar(object, key_field_, "key"), std::string(object)}};
    if (sorted_) put.sort = scalar(object, sort_field_, "sort key");
    input_.skip(object.size());
    sink_.take(line, {&put, 1});
  }

  std::optional<std::string> first_present(std::string_view object,
                                           std::span<const std::string_view> fields) const {
    Document document;
    for (const std::string_view field : fields) document.watch(field);
    if (!document.read(object)) return std::nullopt;
    for (const std::string_view field : fields) {
      if (!document[document.watch(field)].empty()) return std::string(field);
    }
    return std::nullopt;
  }

  void choose_fields(std::string_view first) {
    if (!Document().read(first)) refuse_json(first, input_.line());
    const auto choose = [&](std::span<const std::string_view> usual, std::string_view option) {
      if (std::optional<std::string> field = first_present(first, usual)) return std::move(*field);
      throw BadInput(input_.line(),
                     fmt::format("give {}, with a field of records like {}", option, excerpt(first)));
    };
    if (key_field_.empty()) {
      key_field_ = choose(kUsualKeyFields, "--key-field");
      sink_.note(fmt::format("Keys come from the field {}.", excerpt(key_field_)));
    }
    document_.watch(key_field_);
    if (sorted_ && sort_field_.empty()) sort_field_ = choose(kUsualSortFields, "--sort-field");
    if (sorted_) document_.watch(sort_field_);
  }

  // A term does not tell 1.10 from 1.1. The search of the top level spares most records a second parse.
  std::string number_as_written(std::string_view object, const std::string& field) {
    JsonCursor cursor(input_, object.size());
    cursor.accept('{');
    if (find_member(cursor, [&](const std::string& name) {
          return name == field && !cursor.accept('[') && !cursor.accept('{');
        }))
      return std::string(cursor.value().value());
    std::string alone = project(object, {&field, 1});
    alone.erase(alone.find_last_not_of("]}") + 1);
    return alone.substr(alone.find_last_of(":[") + 1);
  }

  std::string scalar(std::string_view object, const std::string& field, std::string_view what) {
    const std::vector<Term>& terms = document_[document_.watch(field)];
    if (terms.size() == 1 && is_number(tag_of(terms[0]))) return number_as_written(object, field);
    if (terms.size() == 1 && tag_of(terms[0]) == Tag::text) return spelling(terms[0]);
    const std::string fault = terms.empty()      ? "is missing"
                              : terms.size() > 1 ? "has several values"
                                                 : "is " + spelling(terms[0]);
    throw BadInput(input_.line(), fmt::format("the field {} {}, and a {} is one text or number",
                                              excerpt(field), fault, what));
  }

  Input& input_;
  const RecordSink& sink_;
  std::string key_field_;
  std::string sort_field_;
  bool sorted_;
  Document document_;
};

}  // namespace

// A header may have names in brackets.
bool looks_like_json(Input& input) {
  JsonCursor cursor(input, kMaxValueBytes);
  return cursor.accept('{') ||
         (cursor.accept('[') && std::isalpha(static_cast<uint8_t>(cursor.token().value_or(']'))) == 0);
}

bool looks_like_export(Input& input) {
  JsonCursor start(input, kMaxValueBytes);
  const std::string_view name = start.accept('{') ? start.value().value_or("") : "";
  if (name != R"("key")" && name != R"("key_base64")") return false;
  try {
    const EntryLine line =
        EntryReader({"version"}).parse(JsonCursor(input, kMaxExportedBytes).value().value_or(""));
    return line.value && !line.foreign.empty() && parse_stamp(line.foreign.front().second);
  } catch (const std::invalid_argument&) {
    return false;
  }
}

void read_documents(Input& input, Format format, const Table& table, const Reading& how,
                    const RecordSink& sink) {
  DocumentReader(input, table, how, sink).read(/*may_be_wrapped=*/format != Format::jsonl);
}

void read_export(Input& input, const RecordSink& sink) {
  EntryReader reader;
  const auto now = std::chrono::time_point_cast<Duration>(WallTime::clock::now());
  uint64_t expired = 0;
  while (next_token(input)) {
    const std::string_view object = peek_object(input, kMaxExportedBytes);
    const uint64_t line = input.line();
    std::vector<Request> puts = blaming_line(line, [&] { return reader.read(object); });
    input.skip(object.size());
    if (std::get<Put>(puts.front().action).expires.value_or(kNeverExpires) <= now) ++expired;
    sink.take(line, puts);
  }
  if (expired > 0)
    sink.note(counted(expired, "record has", "records have") + " expired already, and will not be found.");
}

}  // namespace gyre::cli
