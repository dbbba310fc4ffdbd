// Writes records as CSV for a spreadsheet, in which their text stays text.
//
// There is a column for the key, for each top-level field of the values that are JSON objects, and for
// whatever else the records have. The header can be written only when all are known, so the rows wait in a
// temporary file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "document/document.h"
#include "wire/request.h"

namespace gyre::cli {

class Sheet {
 public:
  Sheet();
  ~Sheet();

  // Adds a row, or one for each sibling. Throws std::invalid_argument past kMaxColumns.
  void add(const Entry& entry);
  void write(const std::function<void(std::string_view)>& out);

 private:
  enum class Origin : uint8_t { record, field };
  struct Parser;

  void add_row(const Entry& entry, std::string_view value);
  bool set_fields(std::string_view value);
  void set_bytes(const std::string& name, std::string_view bytes);
  std::string& cell(Origin origin, std::string_view name);
  std::string header() const;

  std::map<std::pair<Origin, std::string>, size_t> columns_;
  std::vector<std::string> cells_;  // Of the row in hand, as CSV.
  std::fstream rows_;
  bool ascii_ = true;
  Document document_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace gyre::cli
