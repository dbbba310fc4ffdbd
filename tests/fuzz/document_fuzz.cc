// A field on one line, and then a value. What Gyre reads with simdjson is compared with what nlohmann-json
// reads.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/assert.h"
#include "document/document.h"
#include "tests/fuzz/input.h"

namespace gyre::fuzz {
namespace {

// Follows a field by the definition: a scalar is the field's if the names on the way to it, with or without
// each array's index, spell the field.
class Oracle final : public nlohmann::json::json_sax_t {
 public:
  explicit Oracle(std::string_view field) : field_(field) {}

  std::vector<Term> terms;
  bool out_of_range = false;  // It cannot judge a number that is beyond a double or a term.

  bool null() override { return scalar(term_of(Tag::null)); }
  bool boolean(bool value) override { return scalar(term_of(value ? Tag::yes : Tag::no)); }
  bool number_integer(number_integer_t value) override { return number(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return number(text); }
  bool string(string_t& text) override { return scalar(text_term(text)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return enter(false); }
  bool start_array(size_t) override { return enter(true); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(string_t& name) override {
    levels_.back().name = name;
    return true;
  }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    out_of_range = dynamic_cast<const nlohmann::json::out_of_range*>(&error) != nullptr;
    return false;
  }

 private:
  using Paths = std::set<std::string>;  // That the field starts with. Each name has a dot behind it.
  struct Level {
    Paths paths;
    bool array = false;
    size_t index = 0;
    std::string name;
  };

  Paths paths_to_next() {
    if (levels_.empty()) return {""};
    Level& level = levels_.back();
    const std::string name = level.array ? std::to_string(level.index++) : level.name;
    Paths paths = level.array ? level.paths : Paths();
    for (const std::string& path : level.paths) {
      if (std::string longer = path + name + '.'; (field_ + '.').starts_with(longer)) paths.insert(longer);
    }
    return paths;
  }
  bool enter(bool array) {
    levels_.push_back({paths_to_next(), array});
    return levels_.size() <= kMaxJsonDepth;
  }
  bool leave() {
    levels_.pop_back();
    return true;
  }
  bool number(const std::string& text) {
    const std::optional<Term> term = number_term(text);
    out_of_range = !term;
    return term && scalar(*term);
  }
  bool scalar(const Term& term) {
    if (paths_to_next().contains(field_ + '.')) terms.push_back(term);
    return true;
  }

  std::string field_;
  std::vector<Level> levels_;
};

void check_document(const std::string& field, std::string_view value) {
  Document document;
  const size_t number = document.watch(field);
  const bool is_json = document.read(value);
  const std::vector<Term> terms = document[number];
  const std::string kept = project(value, {&field, 1});

  Oracle oracle(field);
  // nlohmann-json takes a zero byte for the end of its input.
  const bool whole = nlohmann::json::sax_parse(value, &oracle) && value.find('\0') == std::string_view::npos;
  if (oracle.out_of_range) return;
  GYRE_ASSERT(is_json == whole);
  if (!whole) return GYRE_ASSERT(terms.empty() && kept == "{}");
  GYRE_ASSERT(terms == oracle.terms);

  GYRE_ASSERT(nlohmann::json::accept(kept) && document.read(kept));
  // Elements that are left out move the others, so an index no longer finds the same.
  if (field.find_first_of("0123456789") == std::string::npos) GYRE_ASSERT(document[number] == terms);
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto [field, value] = gyre::fuzz::split_line(gyre::fuzz::text_of(data, size));
  if (field.empty() || field.ends_with('.')) return -1;
  gyre::fuzz::check_document(std::string(field), value);
  return 0;
}
