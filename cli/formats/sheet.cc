#include "cli/formats/sheet.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <simdjson.h>

#include "base/scratch_directory.h"
#include "cli/formats/cells.h"
#include "cli/formats/rows.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

constexpr size_t kWriteBytes = 64 * kKiB;
constexpr size_t kDigitsKeptBySpreadsheets = 15;

// Always in quotes, since a spreadsheet may cut at other characters than commas.
std::string text_cell(std::string_view text) {
  return fmt::format("\"{}{}\"", needs_apostrophe(text) ? "'" : "",
                     boost::replace_all_copy(std::string(text), "\"", "\"\""));
}

bool is_short_integer(std::string_view text) {
  return is_plain_number(text) && text.size() <= kDigitsKeptBySpreadsheets &&
         text.find_first_of("-.") == text.npos;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string json_cell(simdjson::ondemand::value value) {
  using Type = simdjson::ondemand::json_type;
  const Type type = value.type();
  if (type == Type::string) return text_cell(value.get_string());
  if (type == Type::null) return "";
  const std::string_view json = simdjson::to_json_string(value);
  const std::string_view trimmed = json.substr(0, json.find_last_not_of(" \t\r\n") + 1);
  return type == Type::object || type == Type::array ? text_cell(trimmed) : std::string(trimmed);
}

void require_good(const std::fstream& rows) {
  if (!rows)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep the rows in a temporary file (see TMPDIR)");
}

}  // namespace

struct Sheet::Parser {
  simdjson::ondemand::parser json;
  std::string padded;
};

Sheet::Sheet()
    : rows_(ScratchDirectory().path() / "rows",
            std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary),
      parser_(std::make_unique<Parser>()) {
  require_good(rows_);
  cell(Origin::record, "key");
}

Sheet::~Sheet() = default;

void Sheet::add(const Entry& entry) {
  for (const std::string& value : values_of(entry)) add_row(entry, value);
}

void Sheet::add_row(const Entry& entry, std::string_view value) {
  std::ranges::for_each(cells_, &std::string::clear);
  set_bytes("key", entry.key);
  if (!entry.sort.empty() && tag_of(entry.sort) == Tag::text) {
    set_bytes("sort", spelling(entry.sort));
  } else if (!entry.sort.empty()) {
    cell(Origin::record, "sort") = spelling(entry.sort);
  }
  if (!set_fields(value)) set_bytes("value", value);
  if (entry.expires != kNeverExpires) cell(Origin::record, "expires") = format_timestamp(entry.expires);

  const std::string row = fmt::to_string(fmt::join(cells_, ","));
  ascii_ = ascii_ && is_ascii(row);
  rows_ << cells_.size() << ' ' << row.size() << ' ' << row;
  require_good(rows_);
}

// Returns whether the value is a JSON object.
bool Sheet::set_fields(std::string_view value) {
  if (!document_.read(value)) return false;
  std::string& padded = parser_->padded;
  padded.reserve(value.size() + simdjson::SIMDJSON_PADDING);
  padded = value;
  simdjson::ondemand::document document;
  simdjson::ondemand::object object;
  if (parser_->json.iterate(padded.data(), padded.size(), padded.capacity()).get(document) != 0 ||
      document.get_object().get(object) != 0)
    return false;
  for (simdjson::ondemand::field field : object) {
    std::string& target = cell(Origin::field, field.unescaped_key());
    target = json_cell(field.value());
  }
  return true;
}

void Sheet::set_bytes(const std::string& name, std::string_view bytes) {
  spell_named(name, bytes, [&](std::string_view column, std::string_view text) {
    cell(Origin::record, column) = is_short_integer(bytes) ? std::string(text) : text_cell(text);
  });
}

std::string& Sheet::cell(Origin origin, std::string_view name) {
  const size_t column = columns_.try_emplace({origin, std::string(name)}, columns_.size()).first->second;
  if (column >= kMaxColumns) {
    throw std::invalid_argument(fmt::format(
        "the values have more fields than a spreadsheet has columns, which is {}. Use --format gyre",
        kMaxColumns));
  }
  cells_.resize(columns_.size());
  return cells_[column];
}

// Where a field has the name of one of the record's own columns, that one gives way.
std::string Sheet::header() const {
  std::vector<std::string> names(columns_.size());
  for (const auto& [column, index] : columns_) {
    auto [origin, name] = column;
    while (origin == Origin::record && columns_.contains({Origin::field, name})) name.insert(0, 1, '_');
    names[index] = text_cell(name);
  }
  return fmt::format("{}\r\n", fmt::join(names, ","));
}

void Sheet::write(const std::function<void(std::string_view)>& out) {
  std::string text = header();
  // Without the mark, Excel takes the file for one in the system's legacy encoding.
  if (!ascii_ || !is_ascii(text)) text.insert(0, kByteOrderMark);
  rows_.flush().seekp(0);
  for (size_t cells = 0, bytes = 0; rows_ >> cells >> bytes;) {
    text.resize(text.size() + bytes);
    rows_.ignore().read(&text[text.size() - bytes], static_cast<std::streamsize>(bytes));
    require_good(rows_);
    text.append(cells_.size() - cells, ',').append("\r\n");
    if (text.size() < kWriteBytes) continue;
    out(text);
    text.clear();
  }
  if (!rows_.eof()) require_good(rows_);
  out(text);
}

}  // namespace gyre::cli
